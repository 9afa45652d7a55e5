"""Small Python classifiers whose every answer can be worked out by hand."""

import math
import os
import re
import signal
from pathlib import Path

GOOD = {"warm", "funny", "best", "superb", "loved", "clever", "beautiful", "wonderful", "lovely"}
BAD = {"tedious", "worst", "wooden", "hated", "clumsy", "ugly", "murky", "cheap", "dull", "lazy"}


def lean(text):
    words = re.findall(r"\w+", text.lower())
    return sum(word in GOOD for word in words) - sum(word in BAD for word in words) - 0.5


def keywords(texts):
    return ["positive" if lean(text) > 0 else "negative" for text in texts]


def keyword_odds(texts):
    chances = [1 / (1 + math.exp(-lean(text))) for text in texts]
    return [{"positive": chance, "negative": 1 - chance} for chance in chances]


def chatty(texts):
    print("thinking")
    return keywords(texts)


def broken(texts):
    raise RuntimeError("out of cheese")


def interrupted(texts):
    # A test run started in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.kill(os.getpid(), signal.SIGINT)
    return keywords(texts)


def dies_once(texts):
    """The first worker to see this text is killed with the shard in its hands."""
    marker = Path(os.environ["DEATH_MARKER"])
    if any("frightening" in text for text in texts) and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return keyword_odds(texts)
