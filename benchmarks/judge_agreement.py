"""How well `--judge` agrees with published labels.

    python benchmarks/judge_agreement.py DATA            the 175 cases of Körner et al. (2021)
    python benchmarks/judge_agreement.py DATA --rules    the choice of its rule, on training rows

DATA holds s3c/adversarial/artificial_evalset.tsv and s3c/perspectrum/arguments.csv.gz.
"""

import argparse
import csv
import gzip
from collections import defaultdict
from itertools import combinations, product
from pathlib import Path
from random import Random

from robuststance.attacks.registry import plan_attacks
from robuststance.checks.nli import NliJudge, relation
from robuststance.classifiers import load_classifier
from robuststance.core import Edit, Example, NotApplicable, Scope, Variant

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
PAIRS_A_GROUP = 40


def published_cases(data):
    """(case type, original, variant, whether they are on the same side)"""
    with (data / "s3c/adversarial/artificial_evalset.tsv").open(encoding="utf-8") as stream:
        _, *rows = csv.reader(stream, delimiter="\t")
    return [(kind.strip(), old, new, same.strip() == "TRUE") for _, _, kind, same, old, new in rows]


def training_cases(data):
    """Perspectrum's paraphrases and opposed arguments, and the attacks' variants of its texts."""
    with gzip.open(data / "s3c/perspectrum/arguments.csv.gz", "rt", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if row["split"] == "train"]
    debates = defaultdict(list)
    for row in rows:
        debates[row["debate_id"]].append(row)
    groups = defaultdict(list)
    for one, other in (pair for debate in debates.values() for pair in combinations(debate, 2)):
        if one["stance"] != other["stance"]:
            groups["opposed", False].append((one["argument"], other["argument"]))
        elif one["cluster_id"] == other["cluster_id"]:
            groups["reworded", True].append((one["argument"], other["argument"]))
    rng = Random(0)
    for plan in plan_attacks("meaning", ["spelling", "tautology"]):
        for row in rng.sample(rows, 5 * PAIRS_A_GROUP):
            example = Example(0, row["argument"], "")
            try:
                variant = Variant.of(example, plan.attack.propose(example, Scope(), rng))
            except NotApplicable:
                continue
            groups[plan.name, plan.kind == "keep"].append((example.text, variant.text))
    return [
        (name, old, new, same)
        for (name, same), pairs in groups.items()
        for old, new in rng.sample(pairs, min(len(pairs), PAIRS_A_GROUP))
    ]


def verdicts(judge, cases, kind):
    """Whether the judge accepts each case as a variant of this kind."""
    variants = [
        Variant.of(Example(0, old, ""), [Edit(0, len(old), new)], kind) for _, old, new, _ in cases
    ]
    return [reason is None for reason in judge.reasons(variants)]


def report(cases, keeps, flips):
    """Each case is offered twice: under its true kind, and under the other one."""
    counts = defaultdict(lambda: [0, 0, 0])
    for (name, _, _, same), keep, flip in zip(cases, keeps, flips, strict=True):
        for tally in (counts[name], counts["all"]):
            tally[0] += 1
            tally[1] += keep if same else flip
            tally[2] += flip if same else keep
    print(f"{'':22}{'cases':>6}{'true kind accepted':>20}{'false kind accepted':>21}")
    for name in sorted(counts, key=lambda name: name == "all"):
        total, right, wrong = counts[name]
        print(f"{name:22}{total:6}{right:14}{right / total:6.0%}{wrong:15}{wrong / total:6.0%}")


def compare_rules(classifier, cases):
    def relations(pairs):
        return [relation(prediction.label) for prediction in classifier.predict(pairs)]

    premises = {
        "variant": relations([(new, old) for _, old, new, _ in cases]),
        "original": relations([(old, new) for _, old, new, _ in cases]),
    }
    for premise, kept in product(premises, (["entailment"], ["entailment", "neutral"])):
        print(f"\npremise: the {premise}; a label is kept by: {' or '.join(kept)}")
        found = premises[premise]
        report(cases, [one in kept for one in found], [one == "contradiction" for one in found])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--rules", action="store_true")
    arguments = parser.parse_args()
    classifier = load_classifier(arguments.model)
    if arguments.rules:
        compare_rules(classifier, training_cases(arguments.data))
    else:
        judge, cases = NliJudge(classifier), published_cases(arguments.data)
        report(cases, verdicts(judge, cases, "keep"), verdicts(judge, cases, "flip"))


if __name__ == "__main__":
    main()
