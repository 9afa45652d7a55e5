import subprocess
import sys


def test_tagging_imports_no_scipy_and_leaves_a_users_nltk_whole():
    script = """
import sys
from robuststance.checks.readability import count
from robuststance.text.english.tagging import tag

assert tag(["Dogs", "are", "loud"])[1] == "VBP"
assert count("Dogs are very loud. Cats are not.")[:2] == (7, 2)
assert not {"scipy", "sklearn"} & set(sys.modules)

from nltk.classify import SklearnClassifier
from sklearn.naive_bayes import BernoulliNB

model = SklearnClassifier(BernoulliNB()).train([({"a": 1}, "x"), ({"b": 1}, "y")])
assert model.classify({"b": 1}) == "y"
assert tag(["Cats", "are", "calm"])[1] == "VBP"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
