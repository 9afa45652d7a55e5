"""The worst-case search beside TextAttack's DeepWordBug and PWWS, on one thread each.

`labels` hides the model's scores.
"""

from __future__ import annotations

import argparse
import json
import logging
import os
import string
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

from measuring import SST2_MODEL, measure

import robuststance
from robuststance.classifiers.reference import reference_models
from robuststance.data import read_dataset

PEER = Path(__file__).resolve().parent / "peers" / "textattack_search.py"
SUBJECTS = {
    "sst2": ("sentiment/sst2/dev.tsv", {"0": "NEGATIVE", "1": "POSITIVE"}),
    "stance": ("stance/perspectrum/test.csv", {"0": "against", "1": "favor"}),
}
# DeepWordBug allows an edit distance of 30, which is 15 swaps.
RELAXED_WORDS = 15
# The default, and the budget that matched DeepWordBug's mean queries on the tuning rows.
RELAXED_QUERIES = (100, 80)

PARTS = ("default", "labels", "typos", "synonyms")

Result = dict[str, Any]


@cache
def stop_words() -> frozenset[str]:
    """TextAttack's, from the same NLTK data."""
    from nltk.corpus import stopwords

    return frozenset(stopwords.words("english"))


@dataclass(kw_only=True)
class AnyTypo(robuststance.WordAttack):
    """DeepWordBug's edits: swap, replace, drop or add any letter of any word but a stop word."""

    spares_negators = False

    def spots(self, text: robuststance.Passage) -> Iterable[Any]:
        return [word for word in text.words if word.text not in stop_words()]

    def rewrites(self, word: str) -> list[str]:
        if len(word) < 2:
            return []
        found = []
        for place in range(len(word)):
            head, tail = word[:place], word[place:]
            letter = string.ascii_letters[(ord(tail[0]) * 7 + place * 13) % 52]
            swapped = head + tail[1:2] + tail[0] + tail[2:]
            found += swapped, head + letter + tail[1:], head + tail[1:], head + letter + tail
        return found


def ours(classifier: Any, rows: list[Result], spec: str) -> Result:
    started = time.process_time()
    run = robuststance.evaluate(classifier, rows, [spec])
    seconds = time.process_time() - started
    attacked = (row for row in run.iter_rows() if row["search"]["outcome"] != "already_wrong")
    found = [{**rows[r["id"]], **r["search"], "variant": r["variant"]} for r in attacked]
    return {"rows": found, "cpu_seconds": seconds}


def show(name: str, result: Result, out: Path | None) -> None:
    rows = result["rows"]
    fooled = [row for row in rows if row["variant"]]
    queries = sum(row["queries"] for row in rows)
    print(
        f"{name:<22} fooled {len(fooled)} of {len(rows)} ({len(fooled) / len(rows):.1%}), "
        f"{queries / len(rows):.1f} queries, {mean(row['words'] for row in fooled):.2f} words, "
        f"{queries / result['cpu_seconds']:.1f} queries a CPU second",
        flush=True,
    )
    if out:
        out.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps({**row, "attack": name}) + "\n" for row in fooled)
        (out / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def merged_stance_model(folder: Path) -> Path:
    """TextAttack's environment has no PEFT, so it gets the same weights as a plain folder."""
    from peft import PeftModel
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    adapter = reference_models()["stance-baseline"]
    record = json.loads((adapter / "robuststance.json").read_text(encoding="utf-8"))
    names = dict(enumerate(record["labels"]))
    base = AutoModelForSequenceClassification.from_pretrained(
        record["base_model"], id2label=names, label2id={name: i for i, name in names.items()}
    )
    PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
    AutoTokenizer.from_pretrained(record["base_model"]).save_pretrained(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--textattack", help="the Python of its environment")
    parser.add_argument("--subject", choices=SUBJECTS, default="sst2")
    parser.add_argument("--rows", default="0:200", help="START:STOP[:STEP]")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--budgets", type=int, nargs="+", default=[20, 100], help="for `labels`")
    parser.add_argument("--cache", action="store_true", help="faster again, but with no timing")
    parser.add_argument("--out", type=Path, help="keep the successes here, for blind judging")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    logging.disable(logging.WARNING)
    file, names = SUBJECTS[options.subject]
    chosen = slice(*map(int, options.rows.split(":")))
    rows = [
        {"id": row.id, "text": row.text, "label": names[row.label]}
        | ({"target": row.target} if row.target else {})
        for row in read_dataset(options.data / file).examples[chosen]
    ]
    name = SST2_MODEL if options.subject == "sst2" else "stance-baseline"
    model = robuststance.load_model(name, cache=options.cache)
    # Loading is left out of the time, as it is for TextAttack.
    model(rows[0]["text"], target=rows[0].get("target"))
    parts = options.only or PARTS
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.json").write_text(json.dumps(rows), encoding="utf-8")

        def labels_alone(texts: list[Any]) -> list[str]:
            return [prediction.label for prediction in model(texts)]

        def theirs(recipe: str) -> None:
            plain = SST2_MODEL if options.subject == "sst2" else merged_stance_model(Path(folder))
            command = [options.textattack, PEER, recipe, plain, Path(folder, "rows.json")]
            show(recipe, json.loads(measure(command).output.splitlines()[-1]), options.out)

        if "default" in parts:
            show("search", ours(model, rows, "search"), options.out)
        if "labels" in parts:
            for budget in options.budgets:
                found = ours(labels_alone, rows, f"search:queries={budget}")
                show(f"search-labels-{budget}", found, options.out)
        if "typos" in parts:
            if options.textattack:
                theirs("DeepWordBug")
            source = f"{Path(__file__).resolve()}:AnyTypo"
            for queries in RELAXED_QUERIES:
                spec = f"search:queries={queries},words={RELAXED_WORDS},using={source}"
                show(f"search-any-typo-{queries}", ours(model, rows, spec), options.out)
        if "synonyms" in parts:
            if options.textattack:
                theirs("PWWS")
            show("search-synonyms", ours(model, rows, "search:using=synonym"), options.out)


if __name__ == "__main__":
    main()
