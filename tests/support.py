"""What tests of several parts share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
SST2_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWS = ROOT / "examples" / "reviews.csv"
STANCE = ROOT / "examples" / "stance.csv"


def shared_data(relative):
    """A public data file that is kept beside the checkout; the test skips without it."""
    path = SHARED / "data" / relative
    if not path.exists():
        pytest.skip(f"{relative} is not beside the checkout")
    return path


def subject(name):
    """One of the classifiers in subjects.py, as the command line names it."""
    return f"{ROOT / 'tests' / 'subjects.py'}:{name}"
