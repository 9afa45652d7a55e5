import random
import runpy

import numpy as np
import pytest
from pytest import approx
from run_support import balanced, make_run, wrong_at
from scipy import stats
from support import ROOT

from robuststance.results.stats.intervals import student_quantile


def width(interval):
    return interval[1] - interval[0]


def intervals_of(rows, wrong, **columns):
    gold = balanced(rows)
    clean = wrong_at(gold, wrong)
    return make_run(gold, clean, {"swap": clean}, columns=columns).summary()["intervals"]


@pytest.mark.parametrize("rows", [500, 6000])
def test_independent_rows_give_the_binomial_interval_also_when_bundled(rows):
    found = intervals_of(rows, range(rows // 5))
    assert width(found["clean"]["accuracy"]) == approx(392 * (0.16 / rows) ** 0.5, rel=0.1)
    assert found["clusters"] == rows


def test_the_drop_is_paired():
    found = intervals_of(200, range(60))
    assert width(found["clean"]["macro_f1"]) > 10
    # No row differs, so all that is left is Wilson's bound for none of 200.
    assert found["resilience"]["drop"] == approx([-1.88, 1.88], abs=0.01)
    assert found["resilience"]["relative"] == approx([98.12, 100], abs=0.01)


def test_repeating_every_text_adds_no_certainty():
    once = intervals_of(100, range(20))
    wrong = [i for i in range(1000) if i % 100 < 20]
    repeated = intervals_of(1000, wrong, text=[f"text {i % 100}" for i in range(1000)])
    assert repeated["clean"] == once["clean"]


@pytest.mark.parametrize(
    ("columns", "unit", "clusters"),
    [
        ({"target": [f"t{i % 29}" for i in range(120)]}, "text", 120),
        ({"target": [f"t{i % 30}" for i in range(120)]}, "target", 30),
        ({"meta": [{"debate": f"d{i % 40}"} for i in range(120)]}, "debate", 40),
        ({"second": [f"claim {i % 25}" for i in range(120)]}, "text", 25),
        ({"second": ["one hypothesis"] * 120}, "text", 120),
        # Every text stands under every target, so the targets are not independent.
        (
            {
                "target": [f"t{i % 30}" for i in range(120)],
                "text": [f"{i // 30}" for i in range(120)],
            },
            "text",
            4,
        ),
    ],
)
def test_what_is_resampled(columns, unit, clusters):
    found = intervals_of(120, [0], **columns)
    assert (found["unit"], found["clusters"]) == (unit, clusters)


def test_the_order_of_the_rows_changes_nothing():
    gold = balanced(80)
    rows = list(zip(gold, wrong_at(gold, range(9)), map(str, range(80)), strict=True))

    def intervals():
        labels, answers, texts = zip(*rows, strict=True)
        run = make_run(labels, labels, {"swap": answers}, columns={"text": texts})
        return run.summary()["intervals"]

    before = intervals()
    random.Random(0).shuffle(rows)
    assert intervals() == before


def test_one_text_gives_no_interval():
    assert intervals_of(4, [0], text=["same"] * 4)["clean"]["accuracy"] is None


def test_intervals_cover_the_true_flip_rate_in_clustered_rows():
    rng, gold, covered = np.random.default_rng(0), balanced(180), 0
    for _ in range(100):
        broken = np.flatnonzero(rng.random(180) < np.repeat(rng.beta(0.6, 1.4, 30), 6)).tolist()
        columns = {"target": [f"t{i // 6}" for i in range(180)]}
        run = make_run(gold, gold, {"swap": wrong_at(gold, broken)}, columns=columns)
        low, high = run.summary()["intervals"]["resilience"]["flip_rate"]
        covered += low <= 0.3 <= high
    assert 90 <= covered < 100


def every_interval(part):
    if isinstance(part, dict):
        for value in part.values():
            yield from every_interval(value)
    elif isinstance(part, list):
        yield part


@pytest.mark.parametrize("rows", [4, 20, 200])
@pytest.mark.parametrize("all_broken", [False, True])
def test_no_interval_has_zero_width(rows, all_broken):
    gold = balanced(rows)
    summary = make_run(gold, gold, {"swap": wrong_at(gold, range(rows * all_broken))}).summary()
    parts = [summary, *summary["breakdowns"]["label"]["groups"]]
    assert min(width(each) for part in parts for each in every_interval(part["intervals"])) > 0
    flip_rate = summary["intervals"]["resilience"]["flip_rate"]
    assert width(flip_rate) == approx(3.84 / (rows + 3.84), rel=0.01)


def test_a_groups_quick_interval_is_close_to_the_bootstraps():
    gold = balanced(400)
    columns = {"target": [f"t{i // 8}" for i in range(400)], "meta": [{"class": g} for g in gold]}
    attacked = wrong_at(gold, [*range(48), *range(50, 400, 9)])
    run = make_run(gold, gold, {"swap": attacked}, columns=columns, by=["class"])
    found = run.summary()["breakdowns"]
    quick, resampled = (
        part["groups"][0]["intervals"]["attacks"]["swap"]["flip_rate"]
        for part in (found["label"], found["by"]["class"])
    )
    assert quick == approx(resampled, abs=0.02)


def test_the_simulation_covers_twenty_rows(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "interval_coverage.py"))
    model = simulation["MODELS"]["Flips 5 %, errs 10 %"]
    shares, narrowest = simulation["coverage"](np.random.default_rng(0), model, 20, 80)
    assert shares.min() >= 0.93
    assert narrowest > 0


@pytest.mark.parametrize("freedom", [1, 1.5, 2, 5, 9.9, 10, 200])
@pytest.mark.parametrize("z", [1.96, 2.12])
def test_students_t_is_right_on_few_degrees_of_freedom(freedom, z):
    expected = stats.t.ppf(stats.norm.cdf(z), freedom)
    assert student_quantile(np.float64(freedom), z) == pytest.approx(expected, rel=0.003)
