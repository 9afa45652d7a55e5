"""A file in the layout of Körner et al.'s hand-written cases, with sentences of our own."""

import json

from click.testing import CliRunner

from robuststance.cli.main import main

HEADER = ["from_set ", "arg_id", "A stray phrase  ", "is_same_side", "argument1", "argument2"]
CASES = {
    "NEG": ("FALSE", "{} are not worth their cost"),
    "CON": ("TRUE", "the money for {} is well spent"),
    "CON-NEG": ("FALSE", "the money for {} is wasted"),
    "DIFF": ("TRUE", "{} bring neighbours together"),
    "DIFF-NEG": ("FALSE", "hardly anyone uses {}"),
    "CIT": ("TRUE", 'You say "{} are worth their cost", and I agree'),
    "CIT-NEG": ("FALSE", 'You say "{} are worth their cost", but I doubt it'),
}


def test_the_case_types_are_scored_apart(tmp_path):
    lines = [HEADER] + [
        ["train ", str(number), code, same, f"{thing} are worth their cost", second.format(thing)]
        for number, thing in enumerate(["libraries", "parks", "trams"], 1)
        for code, (same, second) in CASES.items()
    ]
    cases, model = tmp_path / "cases.tsv", tmp_path / "model.py"
    cases.write_bytes("\r\n".join(map("\t".join, lines)).encode())
    model.write_text("def same(pairs): return ['same' for a, b in pairs]")
    arguments = ["attack", f"{model}:same", str(cases), "--suite", "s3c", "--by", "3", "--json"]
    summary = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert round(summary["clean"]["accuracy"], 1) == 42.9
    assert summary["attacks"]["swap-order"]["flip_rate"] == 0
    (by_type,) = summary["breakdowns"]["by"].values()
    assert {group["name"]: group["clean"]["accuracy"] for group in by_type["groups"]} == {
        code: 100 * (same == "TRUE") for code, (same, _) in CASES.items()
    }
