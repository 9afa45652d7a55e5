import re
from io import BytesIO, TextIOWrapper

import pytest
from report_support import AWKWARD, HIDDEN, awkward_run, full_run, plain_run, printed, squeezed
from rich.cells import cell_len
from rich.console import Console
from run_support import balanced, make_run, wrong_at

from robuststance import evaluate
from robuststance.reports.terminal import print_comparison, print_gate, print_run
from robuststance.results.audit import Audit
from robuststance.results.comparison import compare
from robuststance.results.run import load_run
from robuststance.results.schema import GateResult, RuleResult


@pytest.fixture(scope="module")
def full():
    return squeezed(printed(print_run, full_run()))


@pytest.mark.parametrize(
    "expected",
    [
        "attack flip rate rows tested passed rules judged valid swap:words=2 22.2% (",
        "swap:words=2 70.0 70.0 (",
        "negation 25.0% (",
        "Relative resilience 91.4 (",
        "Sensitivity to reversals 75.0 (",
        "Clean macro F1 90.0 (",
        "majority class: 33.3",
        ") 90 90 74.8 2.0",
        "words changed 0 1 2 3 4",
        "accuracy 90.0 75.0 60.0 45.0 45.0",
        "unchanged text 0 2.0%",
        "tautology 3 1.7%",
        "majority NEG 50 44.4% (",
        "con 15 10 con 75 0",
        "about case20x{+ search+}",
        "Warning: The model changed 2.0%",
    ],
)
def test_a_run_shows(full, expected):
    assert expected in full


def test_flipping_attacks_and_searches_stay_out_of_the_main_table(full):
    table = full[full.index("Attacks that keep") : full.index("Attacks that flip the label")]
    assert "tautology" in table
    assert "negation" not in table
    assert "search" not in table


def test_partial_becomes_the_headline():
    gold = balanced(200)
    clean, answers = wrong_at(gold, range(20)), {"typo": wrong_at(gold, range(20, 60))}
    whole = squeezed(printed(print_run, make_run(gold, clean, answers)))
    partial = squeezed(printed(print_run, make_run(gold, clean, answers, partial=True)))
    assert re.search(r"Relative resilience 90.0 .* typo 80.0 80.0 \(.*?\) 10.0", whole)
    assert re.search(r"answer\? Partial resilience 80.0 .* typo 80.0 70.0 \(.*?\) 20.0", partial)


def test_audited_correctness_stands_beside_the_checks(tmp_path):
    plain_run(broken=20).save(tmp_path)
    audit = Audit(tmp_path)
    audit.record(list(zip(audit.sample(10), ["same"] * 8 + ["broken"] * 2, strict=True)))
    text = squeezed(printed(print_run, load_run(tmp_path)))
    assert re.search(r"typo 8 of 10 80.0% \(.*\) 100.0%", text)
    assert "Audited resilience 90.0" in text


def test_a_group_with_many_labels_lists_its_mistakes():
    gold = [f"class{i % 12}" for i in range(48)]
    clean = ["class1", *gold[1:]]
    run = make_run(gold, clean, {"typo": clean}, columns={"meta": [{"a": "b"}] * 48}, by=["a"])
    text = squeezed(printed(print_run, run))
    assert "right answers 47" in text
    assert "class0 → class1 1" in text


def test_a_comparison_shows_ranks_differences_potency_and_rows():
    comparison = compare([full_run("old"), full_run("new", damage=8)])
    text = squeezed(printed(print_comparison, comparison))
    assert re.search(r"1. new 2.4% \(.*?\) swap:words=2 4.4% 6.1% 180 90.0", text)
    assert re.search(r"new 50.0% \(.*?\) 25.0% .*Where\?", text)
    assert re.search(r"swap:words=2 -17.8\* \(-\S+ to -\S+\) 32 0", text)
    assert "swap:words=2 13.3% 12.0 22.0 22.0 100.0%" in text
    assert "new holds, old answers con" in text
    assert "new breaks least often." in text
    assert "The leader still breaks under search." in text


def test_a_long_model_name_is_not_cut_in_two():
    names = "someone/a-model-with-a-long-name-v2", "someone/a-model-with-a-long-name-v3"
    text = printed(print_comparison, compare([plain_run(model=n, broken=9) for n in names]))
    assert f"\n  1. {names[0]}\n" in text


def test_equal_models_have_no_winner():
    comparison = compare([plain_run(model="a"), plain_run(model="b")])
    assert "No clear winner between a and b." in printed(print_comparison, comparison)


@pytest.mark.parametrize(
    ("show", "make"),
    [
        (print_run, awkward_run),
        (print_comparison, lambda: compare([awkward_run(), awkward_run("宽" * 99, broken=2)])),
        (print_gate, lambda: GateResult((RuleResult(AWKWARD, False, AWKWARD + "w" * 200),))),
    ],
)
def test_awkward_text_stays_text_within_80_columns(show, make):
    subject = make()
    text = printed(show, subject)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert not set(HIDDEN) & set(text)
    for literal in "[red]x[/red]", ":smile:", "<U+202E>":
        assert literal in text
    coloured = printed(show, subject, force_terminal=True, color_system="standard")
    assert coloured != text
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == text


def test_an_ascii_terminal_gets_the_table():
    stream = TextIOWrapper(BytesIO(), encoding="ascii")
    print_run(plain_run(attack="宽"), Console(file=stream, width=80))
    stream.seek(0)
    assert "Resilience" in stream.read()


def test_each_judged_set_is_named_once():
    rows = [{"text": "The acting is great.", "label": "positive"}]
    rows += [{"text": "The acting is awful.", "label": "negative"}]
    run = evaluate(lambda texts: ["positive"] * len(texts), rows, task="sentiment")
    shown = squeezed(printed(print_run, run))
    assert [shown.count(title) for title in ("SST-2", "TweetEval sentiment")] == [1, 1]
