"""Clean, a typo and adjectives' synonyms with langtest. Usage: langtest_job.py MODEL TSV"""

from __future__ import annotations

import csv
import sys
import tempfile
from pathlib import Path

from langtest import Harness

TESTS = {name: {"min_pass_rate": 0.9} for name in ("add_typo", "adjective_synonym_swap")}

with Path(sys.argv[2]).open(encoding="utf-8") as stream:
    rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
with tempfile.TemporaryDirectory() as folder:
    table = Path(folder, "dev.csv")
    with table.open("w", encoding="utf-8", newline="") as stream:
        lines = [(row["sentence"], row["label"]) for row in rows]
        csv.writer(stream).writerows([("text", "label"), *lines])
    harness = Harness(
        task="text-classification",
        model={"model": sys.argv[1], "hub": "huggingface"},
        data={"data_source": str(table)},
        config={"tests": {"defaults": {"min_pass_rate": 0.9}, "robustness": TESTS}},
    )
    report = harness.generate().run().report()
# langtest skips rows that it cannot read, and a job with none would look fast.
if report.empty:
    sys.exit("langtest read no rows.")
print(report.to_string())
print("variants", len(harness.generated_results()))
