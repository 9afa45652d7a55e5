import gzip
import json
from random import Random

import pytest
from support import ROOT

from robuststance.text.english.tagging import TAGGER_FILE, TOKEN, tag


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I can't, and it's fine.", "I ca n't , and it 's fine ."),
        ("We’ve well-known O'Neill", "We ’ve well-known O'Neill"),
        ("@ann #NoTax 3.5% https://a.org/b?c", "@ann #NoTax 3.5 % https://a.org/b?c"),
        ("the kids' toys... DON'T", "the kids ' toys ... DO N'T"),
    ],
)
def test_tokens(text, tokens):
    assert TOKEN.findall(text) == tokens.split()


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("We should ban the guns.", "PRP MD VB DT NNS ."),
        ("The ban doesn’t work.", "DT NN VBZ RB VB ."),
        ("I support this new law.", "PRP VBP DT JJ NN ."),
        ("", ""),
    ],
)
def test_tags(text, tags):
    assert tag(TOKEN.findall(text)) == tags.split()


def test_the_decoder_agrees_with_nltk():
    from nltk.tag.perceptron import PerceptronTagger

    content = TAGGER_FILE.read_bytes()
    stored = json.loads(gzip.decompress(content))
    reference = PerceptronTagger(load=False)
    reference.tagdict = stored["unambiguous"]
    reference.classes = reference.model.classes = set(stored["tags"])
    for feature, packed in stored["weights"].items():
        fields = packed.split()
        weights = zip(fields[::2], map(int, fields[1::2]), strict=True)
        reference.model.weights[feature] = dict(weights)
    lines = (ROOT / "examples" / "stance.csv").read_text(encoding="utf-8").splitlines()
    sentences = [TOKEN.findall(line) for line in lines if line.isascii()]
    pool = [token for sentence in sentences for token in sentence]
    pool += ["1999", "12", "3rd", "e-mail", "-x", "🙂", "税"] * 20
    rng = Random(0)
    sentences += (rng.choices(pool, k=rng.randint(1, 12)) for _ in range(200))
    for sentence in sentences:
        assert tag(sentence) == [name for _, name in reference.tag(sentence)]
