"""Clean, two typos and two synonyms with TextAttack. Usage: textattack_job.py MODEL TSV"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

from textattack import transformations as edits
from textattack.augmentation import Augmenter
from textattack.constraints.pre_transformation import RepeatModification, StopwordModification
from textattack_model import BatchPadded

with Path(sys.argv[2]).open(encoding="utf-8") as stream:
    rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
texts, model = [row["sentence"] for row in rows], BatchPadded(sys.argv[1])
rules = [RepeatModification(), StopwordModification()]
typos = edits.CompositeTransformation(
    [edits.WordSwapNeighboringCharacterSwap(), edits.WordSwapQWERTY()]
)
sets = {"clean": texts}
for name, transformation in ("typos", typos), ("synonyms", edits.WordSwapWordNet()):
    augmenter = Augmenter(transformation, rules, pct_words_to_swap=0.1)
    sets[name] = [(augmenter.augment(text) or [text])[0] for text in texts]
for name, inputs in sets.items():
    batches = (inputs[start : start + 32] for start in range(0, len(inputs), 32))
    answers = [answer for batch in batches for answer in model(batch).argmax(1).tolist()]
    right = sum(str(answer) == row["label"] for answer, row in zip(answers, rows, strict=True))
    print(name, round(100 * right / len(rows), 1))
changed = [*zip(texts, sets["typos"], strict=True), *zip(texts, sets["synonyms"], strict=True)]
print("variants", sum(old != new for old, new in changed))
