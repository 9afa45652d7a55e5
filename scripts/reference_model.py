"""Trains a reference model from its recipe, scores it, and writes its weights and card to models/.

    python scripts/reference_model.py stance-hard DATA
    python scripts/reference_model.py s3c-albert DATA --cases artificial_evalset.tsv

docs/models.md says what DATA holds. Run it again to resume; a finished training is not repeated.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import Any

import jinja2

from robuststance.classifiers import load_classifier
from robuststance.core import Dataset, Example, model_input
from robuststance.data import read_dataset
from robuststance.data.labels import match_labels
from robuststance.data.overlap import count_seen
from robuststance.training.scoring import majority_scores, score

SCRIPTS = Path(__file__).resolve().parent
MODELS = SCRIPTS.parent / "models"
SHIPPED = ("adapter_config.json", "adapter_model.safetensors", "robuststance.json", "training.json")
COMPARISON = "comparison/hardening.json"
MOST_BYTES = 3_000_000
NEGATOR = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
TYPE_COLUMN = "3"
CASE_TYPES = {
    "NEG": "Negation",
    "CON": "Paraphrase",
    "CON-NEG": "Paraphrase-Negation",
    "DIFF": "Argument",
    "DIFF-NEG": "Argument-Negation",
    "CIT": "Citation",
    "CIT-NEG": "Citation-Negation",
}


def robuststance(*arguments: object, flags: Mapping[str, object]) -> None:
    spelled = [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items()
    ]
    command = [str(Path(sys.executable).with_name("robuststance")), *map(str, arguments), *spelled]
    if code := subprocess.run(command).returncode:
        sys.exit(code)


def train(recipe: Mapping[str, Any], data: Path, trained: Path) -> dict[str, Any]:
    """The model's training.json. A model that another recipe made is refused."""
    path = trained / "training.json"
    flags = {"dev": data / "dev.csv", "out": trained, **recipe["options"]}
    if recipe["task"] == "harden" and not (trained / COMPARISON).exists():
        flags["dev-rows"] = recipe["dev-rows"]
        robuststance("harden", recipe["model"], data / "train.csv", flags=flags)
    elif not path.exists():
        robuststance("train", recipe["task"], data / "train.csv", flags=flags)
    report: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    for name, value in recipe["options"].items():
        if name != "labels" and report["job"].get(name.replace("-", "_")) != value:
            sys.exit(f"{trained} was trained with another {name} than the recipe's.")
    return report


class Answers:
    """A stored model's answers on a set, as users get them, in the model's spelling."""

    def __init__(self, folder: Path, data: Dataset) -> None:
        classifier = load_classifier(str(folder))
        to_model = match_labels(data, classifier.info.labels).to_model
        self.rows = data.examples
        self.gold = [to_model[row.label] for row in self.rows]
        inputs = [model_input(data.shape, row.text, row.target, row.second) for row in self.rows]
        self.given = [answer.label for answer in classifier.predict(inputs, "exact")]

    def interval(
        self, metric: str, group: Callable[[Example], object], minus: Sequence[str] | None = None
    ) -> dict[str, float]:
        """A score, or its lead over other answers, with a 95 % interval from resampled groups."""

        def measure(places: Sequence[int]) -> float:
            gold = [self.gold[place] for place in places]
            scores: list[Any] = [
                score(gold, [answers[place] for place in places])
                for answers in (self.given, minus)
                if answers
            ]
            return float(scores[0][metric] - (scores[1][metric] if minus else 0))

        members = defaultdict(list)
        for place, row in enumerate(self.rows):
            members[group(row)].append(place)
        groups, rng = list(members.values()), Random(0)
        samples = [
            measure([place for drawn in rng.choices(groups, k=len(groups)) for place in drawn])
            for _ in range(1000)
        ]
        low, *_, high = quantiles(samples, n=40)
        return {"value": measure(range(len(self.rows))), "low": low, "high": high}


def test_facts(answers: Answers, seen: int) -> dict[str, Any]:
    return {
        "rows": len(answers.gold),
        "seen_in_training": seen,
        **score(answers.gold, answers.given),
        "majority": majority_scores(answers.gold),
    }


def stance_facts(name: str, trained: Path, data: Path) -> dict[str, Any]:
    train_set, test = (read_dataset(data / f"{part}.csv") for part in ("train", "test"))
    answers, lead = Answers(trained, test), None
    if name != "stance-baseline":
        baseline = Answers(MODELS / "stance-baseline", test)
        lead = answers.interval("macro_f1", lambda row: row.target, minus=baseline.given)
    return {
        "train_rows": len(train_set.examples),
        "test": test_facts(answers, count_seen(test, train_set)),
        "macro_f1": answers.interval("macro_f1", lambda row: row.target),
        "lead": lead,
    }


def s3c_facts(trained: Path, data: Path, cases_file: Path) -> dict[str, Any]:
    train_set = read_dataset(data / "train.csv")
    test = read_dataset(data / "test.csv", keep=("debate",))
    answers = Answers(trained, test)
    majority = [max(sorted(set(answers.gold)), key=answers.gold.count)] * len(answers.gold)
    lead = answers.interval("accuracy", lambda row: row.meta["debate"], minus=majority)
    if lead["low"] <= 0:
        sys.exit(f"{trained} does not beat the majority baseline by a significant margin: {lead}.")
    cases = Answers(trained, read_dataset(cases_file, keep=(TYPE_COLUMN,)))
    return {
        "train_rows": len(train_set.examples),
        "test": test_facts(answers, count_seen(test, train_set)),
        "macro_f1": answers.interval("macro_f1", lambda row: row.meta["debate"]),
        "lead": lead,
        "cases": accuracy_by_type(cases),
        "cases_accuracy": cases.interval("accuracy", lambda row: row.text),
    }


def accuracy_by_type(cases: Answers) -> dict[str, list[float]]:
    """Of the model, always `same`, always `different`, and the negator rule."""
    count = len(cases.gold)
    rule = ["different" if NEGATOR.search(row.second or "") else "same" for row in cases.rows]
    types = [CASE_TYPES[row.meta[TYPE_COLUMN].strip()] for row in cases.rows]
    table = {}
    for name in (*CASE_TYPES.values(), "All"):
        places = [place for place in range(count) if name in (types[place], "All")]
        table[name] = [
            100 * sum(answers[place] == cases.gold[place] for place in places) / len(places)
            for answers in (cases.given, ["same"] * count, ["different"] * count, rule)
        ]
    return table


def card(**facts: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SCRIPTS),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    kind = "hardened" if facts["recipe"]["task"] == "harden" else "model"
    return templates.get_template(f"{kind}_card.md.jinja").render(facts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=sorted(p.parent.name for p in MODELS.glob("*/recipe.toml")))
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=Path, help="the 175 adversarial same-side cases")
    parser.add_argument("--work", type=Path, default=Path("runs/models"), help="where to train")
    given = parser.parse_args()
    name, data, trained, folder = (
        given.name,
        given.data,
        given.work / given.name,
        MODELS / given.name,
    )
    recipe = tomllib.loads((folder / "recipe.toml").read_text(encoding="utf-8"))
    if recipe["task"] == "s3c":
        if not (given.cases and given.cases.is_file()):
            parser.error("a same-side model's card needs the file --cases")
        data = given.work / f"{name}-pairs"
        if not (data / "train.csv").exists():
            flags = {"out": data, **recipe["pairs"]}
            robuststance("pairs", given.data / recipe["arguments"], flags=flags)
    report = train(recipe, data, trained)
    size = sum((trained / file).stat().st_size for file in SHIPPED)
    if size > MOST_BYTES:
        sys.exit(f"{trained} takes {size:,} bytes, and a reference model may take {MOST_BYTES:,}.")
    if recipe["task"] == "s3c":
        facts = s3c_facts(trained, data, given.cases)
    else:
        facts = stance_facts(name, trained, data)
    if recipe["task"] == "harden":
        facts["comparison"] = json.loads((trained / COMPARISON).read_text(encoding="utf-8"))
    text = card(name=name, recipe=recipe, report=report, size=size, **facts)
    for file in SHIPPED:
        shutil.copyfile(trained / file, folder / file)
    (folder / "README.md").write_text(text, encoding="utf-8")
    print(f"Wrote {folder}. Test macro F1: {facts['macro_f1']['value']:.2f}")


if __name__ == "__main__":
    main()
