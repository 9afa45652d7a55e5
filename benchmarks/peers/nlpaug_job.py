"""Clean, two typos and two synonyms with nlpaug. Usage: nlpaug_job.py MODEL TSV"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

from nlpaug.augmenter.char import KeyboardAug
from nlpaug.augmenter.word import SynonymAug
from transformers import pipeline

with Path(sys.argv[2]).open(encoding="utf-8") as stream:
    rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
texts, model = [row["sentence"] for row in rows], pipeline("text-classification", sys.argv[1])
sets = {
    "clean": texts,
    "typos": KeyboardAug(aug_word_max=2, aug_char_max=1).augment(texts),
    "synonyms": SynonymAug(aug_max=2).augment(texts),
}
for name, inputs in sets.items():
    answers = [str(int(answer["label"] == "POSITIVE")) for answer in model(inputs)]
    right = sum(answer == row["label"] for answer, row in zip(answers, rows, strict=True))
    print(name, round(100 * right / len(rows), 1))
changed = [*zip(texts, sets["typos"], strict=True), *zip(texts, sets["synonyms"], strict=True)]
print("variants", sum(old != new for old, new in changed))
