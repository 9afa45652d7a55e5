import runpy
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from run_support import SEARCH, attack_settings, balanced, make_run, search_line, wrong_at
from support import ROOT

from robuststance.cli.main import main
from robuststance.core import InputError
from robuststance.gate.checking import Gate, assert_robust, check_gate
from robuststance.gate.file import read_gate
from robuststance.gate.regression import Margin
from robuststance.results.stats.clusters import Clusters

GOLD = balanced(200)
ATTACKS = {"negation": attack_settings("flip"), **SEARCH}
COLUMNS = {
    "target": ["guns"] * 100 + ["tax"] * 96 + ["tiny"] * 4,
    "meta": [{"type": "long" if i < 20 else "short"} for i in range(200)],
}


def model(broken=range(10), wrong=(), overlooked=range(20), fooled=range(40), **options):
    clean, negated = wrong_at(GOLD, wrong), wrong_at(GOLD, range(200))
    searched = [
        search_line("already_wrong")
        if i in wrong
        else search_line("fooled", 30, 20, 1 + i % 2, negated[i])
        if i in fooled
        else search_line("held")
        for i in range(200)
    ]
    answers = {
        "swap:words=3": wrong_at(clean, broken),
        "idle": [None] * 200,
        "negation": wrong_at(negated, overlooked),
        "search": searched,
    }
    return make_run(GOLD, clean, answers, attacks=ATTACKS, columns=COLUMNS, by=["type"], **options)


@pytest.fixture(scope="module")
def run():
    return model()


@pytest.fixture
def gate(tmp_path):
    def write(text):
        (tmp_path / "rules.toml").write_text(text)
        return tmp_path / "rules.toml"

    return write


def failures(run, **rules):
    return [rule.name for rule in check_gate(run, **rules).failures]


def test_min_resilience_holds_at_the_floor_and_fails_above_it(run):
    assert failures(run, min_resilience=95) == []
    assert failures(run, min_resilience=95.01) == ["resilience.relative >= 95.01"]


def test_a_gain_never_fails(gate):
    gaining = model(wrong=range(20), broken=range(20))
    assert gaining.summary()["resilience"]["relative"] == 90
    assert failures(gaining, min_resilience=100, gate=gate("resilience.relative.min = 100")) == []


def test_partial_is_tested_where_it_is_the_headline():
    cancelling = model(wrong=range(10), broken=range(20), partial=True)
    assert failures(cancelling, min_resilience=99) == ["resilience.partial >= 99"]


def test_doing_nothing_does_not_pass(gate):
    constant = make_run(GOLD, ["pro"] * 200, {"swap": ["pro"] * 200})
    assert constant.summary()["resilience"]["relative"] == 100
    assert failures(constant, min_resilience=90) == ["beats the majority class"]
    idle = make_run(GOLD, GOLD, {"swap": [None] * 200})
    assert failures(idle, min_resilience=0) == [
        "some attack changed rows",
        "resilience.relative >= 0",
    ]
    assert failures(idle, baseline=idle) == ["some attack changed rows"]
    assert failures(idle, gate=gate("clean.accuracy.min = 50")) == ["some attack changed rows"]


@pytest.mark.parametrize(
    ("rule", "holds", "breaks"),
    [
        ("clean.no_answer.min = {}", 0, 1),
        ("resilience.sensitivity.min = {}", 90, 91),
        ('attacks."swap:words=3".flip_rate.max = {}', 0.05, 0.049),
        ('attacks."*".sensitivity.min = {}', 90, 91),
        ("attacks.search.success_rate.max = {}", 0.2, 0.19),
        ("attacks.search.mean_words.min = {}", 1.5, 1.6),
        ("attacks.search.accuracy_by_words.1.min = {}", 90, 91),
        ("attacks.search.accuracy_by_queries.{}.min = 100", 19, 20),
        ("attacks.search.accuracy_by_queries.{}.min = 1", 100, 101),
        ("targets.guns.resilience.relative.min = {}", 90, 91),
        ('targets."*".attacks."swap:words=3".broken.max = {}', 10, 9),
        ('[targets."*"]\nmin_rows = {}\nresilience.drop.max = 50', 100, 101),
        ("by.type.long.resilience.flip_rate.max = {}", 0.5, 0.4),
    ],
)
def test_limits(run, gate, rule, holds, breaks):
    assert failures(run, gate=gate(rule.format(holds))) == []
    assert len(failures(run, gate=gate(rule.format(breaks)))) == 1


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("[attacks.idle]", "idle changed no rows"),
        ('attacks."*".drop.max = 50', "drop under idle is undefined"),
        ("attacks.negation.success_rate.max = 1", "undefined"),
        ("audit.relative.min = 1", "robuststance audit"),
        ('targets."*".resilience.relative.min = 95', "90 for 'guns' (1 of 3 fail)"),
    ],
)
def test_a_failure_gives_its_reason(run, gate, rule, reason):
    (failure,) = check_gate(run, gate=gate(rule)).failures
    assert reason in failure.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("resilence.relative.min = 90", "Did you mean 'resilience'"),
        ("resilience.relativ.min = 90", "Did you mean 'relative'"),
        ("resilience.relative.minimum = 90", "minimum"),
        ("resilience.relative = 90", "relative.min = X"),
        ("[resilience.relative]", "needs a bound"),
        ("resilience = 90", "must be a table"),
        ("resilience.relative.min = nan", "must be a number"),
        ("resilience.relative.min = '90'", "must be a number"),
        ("resilience.flip_rate.max = 10", "It is a share"),
        ("attacks.negaton.sensitivity.min = 1", "Did you mean 'negation'"),
        ("attacks.search.accuracy_by_words.min = 1", "write a budget"),
        ("targets.gun.clean.accuracy.min = 1", "Did you mean 'guns'"),
        ("[targets.guns]", "sets no limit"),
        ("by.kind.long.clean.accuracy.min = 1", "--by column"),
        ("baseline.tolerence = 1", "Did you mean 'tolerance'"),
        ("baseline.tolerance = 1", "has no rule"),
        ("", "has no rule"),
        ("format = 2", "newer"),
        ("[clean", "not valid TOML"),
    ],
)
def test_a_faulty_gate_file_is_an_error(run, gate, text, message):
    with pytest.raises(InputError, match=message) as caught:
        check_gate(run, gate=gate(text))
    assert "rules.toml" in str(caught.value)


@pytest.mark.parametrize("floor", [None, -1, 101, float("nan")])
def test_no_rule_or_an_impossible_floor_is_refused_early(floor):
    with pytest.raises(InputError):
        Gate.read(min_resilience=floor)


@pytest.mark.parametrize(
    ("change", "figure"),
    [
        ({"broken": range(50)}, "attacks.swap:words=3.drop"),
        ({"wrong": range(100, 170), "broken": ()}, "clean.score"),
        ({"overlooked": range(70)}, "attacks.negation.sensitivity"),
        ({"fooled": range(90)}, "attacks.search.search.success_rate"),
    ],
)
def test_a_regression_fails_and_the_reverse_does_not(run, change, figure):
    worse = model(**change)
    assert f"no regression in {figure}" in failures(worse, baseline=run)
    assert f"no regression in {figure}" not in failures(run, baseline=worse)


def test_a_regression_must_be_significant_and_beyond_the_tolerance(run, gate):
    assert failures(model(broken=range(100, 116)), baseline=run) == []
    assert (
        failures(model(broken=range(50)), baseline=run, gate=gate("baseline.tolerance = 20")) == []
    )


def test_a_smaller_gain_is_no_regression():
    old, new = (model(wrong=range(60), broken=range(fixed)) for fixed in (50, 5))
    assert failures(new, baseline=old) == []


def test_too_few_texts_to_find_a_regression_fail():
    small = make_run(GOLD[:6], GOLD[:6], {"swap": GOLD[:6]})
    assert "enough rows for a baseline" in failures(small, baseline=small)


@pytest.mark.parametrize(
    ("gold", "answers", "message"),
    [
        (GOLD[::-1], {"swap": GOLD}, "other data"),
        (GOLD, {"swap": GOLD, "replace": GOLD}, "other attacks"),
        (GOLD, {"swap": [None, *GOLD[1:]]}, "other variants"),
        (GOLD, {"swap": [{"prediction": "pro", "variant": "else"}, *GOLD[1:]]}, "other variants"),
    ],
)
def test_a_baseline_of_another_test_is_an_error(gold, answers, message):
    with pytest.raises(InputError, match=message):
        check_gate(make_run(GOLD, GOLD, {"swap": GOLD}), baseline=make_run(gold, gold, answers))


def test_clustered_noise_raises_few_alarms_where_a_test_by_rows_raises_many(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "gate_simulation.py"))
    rng, design = np.random.default_rng(0), simulation["Design"](300, 30, skew=1, alike=0.6)
    pairs = [simulation["simulate_pair"](rng, design) for _ in range(80)]
    assert sum(simulation["gate_fails"](*pair) for pair in pairs) <= 4
    rows = Clusters("text", *[np.arange(300, dtype=np.uint64)] * 2)
    by_rows = [[replace(each, clusters=rows) for each in pair] for pair in pairs[:20]]
    assert sum(simulation["gate_fails"](*pair) for pair in by_rows) > 5


def test_the_documented_gate_file_reads(gate):
    page = (ROOT / "docs" / "gate.md").read_text(encoding="utf-8")
    rules = read_gate(gate(page.split("```toml")[1].split("```")[0]))
    assert (len(rules.limits), rules.margin) == (15, Margin())


def test_the_assertion_names_what_failed(run):
    assert_robust(run, min_resilience=90)
    with pytest.raises(AssertionError, match="relative resilience is 95, below the floor of 99"):
        assert_robust(run, min_resilience=99)


def test_the_command_from_init_to_a_failure(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run.save("old")
    model(broken=range(60)).save("new")

    def exit_code(line):
        return CliRunner().invoke(main, ["gate", *line.split()]).exit_code

    assert exit_code("old") == 2
    assert [exit_code("--init old"), exit_code("--init old")] == [0, 2]
    assert exit_code("old --gate gate.toml --baseline old") == 0
    assert exit_code("new --baseline old") == 1
    assert exit_code("new --gate gate.toml --junit gate.xml --markdown gate.md") == 1
    rules = check_gate("new", gate="gate.toml")
    report = ElementTree.parse("gate.xml")
    assert len(report.findall(".//testcase")) == len(rules.rules)
    assert len(report.findall(".//failure")) == len(rules.failures) == 4
    assert "resilience.relative" in (tmp_path / "gate.md").read_text().replace("\\", "")
