"""The gate's rules, over random models, test sets and suites."""

import random

import pytest
from run_support import SEARCH, attack_settings, make_run, search_line, wrong_at

from robuststance import check_gate
from robuststance.core import NO_ANSWER
from robuststance.gate.evidence import Share
from robuststance.gate.starter import flip_rate_ceiling, starter_gate
from robuststance.reports.content.verdict import run_verdict

SEEDS = range(12)
POSITIVE = {"positive": ("pro",)}


def labels(positives, others):
    return ["pro"] * positives + ["con"] * others


def breaking(rng, gold, rate, label=None):
    rows = [i for i, own in enumerate(gold) if label in (None, own)]
    return wrong_at(gold, rng.sample(rows, round(rate * len(rows))))


def searching(answers, gold):
    return [
        search_line("held") if answer == right else search_line("fooled", 9, 9, 1, answer)
        for answer, right in zip(answers, gold, strict=True)
    ]


def random_run(rng, **settings):
    gold = labels(rng.randint(10, 150), rng.randint(60, 250))
    top = rng.choice([0.02, 0.06, 0.12, 0.4])
    answers = {
        f"attack{k}": breaking(rng, gold, rng.uniform(0, top), rng.choice([None, "pro", "con"]))
        for k in range(rng.randint(1, 6))
    }
    if rng.random() < 0.3:
        answers["search"] = searching(breaking(rng, gold, rng.uniform(0, top)), gold)
    if rng.random() < 0.3:
        answers["not"] = wrong_at(breaking(rng, gold, rng.uniform(0, 0.4)), range(len(gold)))
    attacks = {**SEARCH, "not": attack_settings("flip")}
    criterion = POSITIVE if rng.random() < 0.5 else {}
    return make_run(gold, gold, answers, attacks=attacks, criterion=criterion, **settings)


def failed(run, **rules):
    return {rule.name: rule.message for rule in check_gate(run, **rules).failures}


def test_the_verdict_and_a_ceiling_of_five_percent_agree():
    seen = set()
    for seed in range(60):
        run = random_run(random.Random(seed))
        result, verdict = check_gate(run, max_flip_rate=0.05), run_verdict(run)
        is_weak = verdict.tone == "bad"
        assert result.passed == (not is_weak and run.flip_rate.value <= 0.05)
        seen.add((result.passed, verdict.tone))
    assert {(True, "good"), (False, "bad")} <= seen


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_never_contradicts_the_gate_beside_it(seed):
    run = random_run(random.Random(seed))
    for ceiling in 0, 0.02, 0.1, 0.9:
        result = check_gate(run, max_flip_rate=ceiling)
        assert (run_verdict(run, result).tone == "bad") != result.passed


@pytest.mark.parametrize("seed", SEEDS)
def test_the_advised_limits_pass_their_own_run(seed, tmp_path):
    run = random_run(random.Random(seed))
    (tmp_path / "gate.toml").write_text(starter_gate(run.record))
    assert not failed(run, gate=tmp_path / "gate.toml")
    assert not failed(run, max_flip_rate=flip_rate_ceiling(run) or 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_harmless_rows_and_mild_attacks_hide_no_weakness(seed):
    rng = random.Random(seed)
    positives, ceiling = rng.randint(8, 40), rng.choice([0.01, 0.05, 0.1])
    family = rng.choice(["disguise", "search", "typo"])
    named = rng.random() < 0.5
    for others, mild in (positives, 0), (25 * positives, 0), (25 * positives, 19):
        gold = labels(positives, others)
        weak = wrong_at(gold, range(round(0.8 * positives)))
        answers = {f"mild{k}": breaking(rng, gold, rng.uniform(0, ceiling)) for k in range(mild)}
        answers["trick"] = searching(weak, gold) if family == "search" else weak
        spec = SEARCH["search"] if family == "search" else attack_settings(family=family)
        criterion = POSITIVE if named else {}
        run = make_run(gold, gold, answers, attacks={"trick": spec}, criterion=criterion)
        assert any("attacks.trick" in rule for rule in failed(run, max_flip_rate=ceiling))


@pytest.mark.parametrize("positives", [2, 3, 5])
def test_more_harsh_attacks_hide_no_weakness(positives):
    gold = labels(positives, 100)
    for count in 1, 7, 20:
        answers = {f"trick{k}": wrong_at(gold, range(positives)) for k in range(count)}
        run = make_run(gold, gold, answers, criterion=POSITIVE)
        assert any("attacks.trick0" in rule for rule in failed(run, max_flip_rate=0.05))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_attacks_does_not_matter_to_a_baseline(seed):
    rng, gold = random.Random(seed), labels(100, 100)
    answers = {f"attack{k}": breaking(rng, gold, 0.2 * k) for k in range(3)}
    answers["search"] = searching(breaking(rng, gold, 0.5), gold)
    orders = (rng.sample([*answers], len(answers)) for _ in range(2))
    new, old = (make_run(gold, gold, {k: answers[k] for k in x}, attacks=SEARCH) for x in orders)
    assert not failed(new, baseline=old)


@pytest.fixture(scope="module")
def padded():
    gold = labels(100, 100)
    answers = {"frame": gold, "swap": wrong_at(gold, [0]), "padding": wrong_at(gold, range(100))}
    return make_run(gold, gold, answers, criterion=POSITIVE)


@pytest.mark.parametrize(
    ("text", "flag", "passes"),
    [
        ("attacks.padding.flip_rate.max = 1", 0.05, True),
        ("attacks.padding.flip_rate.max = 0.6", 0.05, False),
        ("[attacks.padding]\nflip_rate.max = 0.6\nevasion_rate.max = 1", 0.05, True),
        ("attacks.padding.coverage.min = 0.5", 0.2, False),
        ("attacks.swap.flip_rate.max = 1", 0.3, False),
        ("resilience.flip_rate.max = 0.2", None, False),
        ("resilience.flip_rate.max = 0.2\nattacks.padding.coverage.min = 0.5", None, False),
        ("resilience.flip_rate.max = 0.05\nattacks.padding.flip_rate.max = 1", None, True),
        ("resilience.evasion_rate.max = 0.4", None, False),
        ("resilience.flip_rate.max = 0.2\nattacks.padding.flip_rate.max = 0.6", None, True),
    ],
)
def test_a_gate_file_tolerates_only_what_it_names(padded, tmp_path, text, flag, passes):
    (tmp_path / "gate.toml").write_text(text)
    found = failed(padded, gate=tmp_path / "gate.toml", max_flip_rate=flag)
    assert any("attacks.padding" in rule for rule in found) != passes
    assert bool(found) != passes


@pytest.mark.parametrize("seed", range(30))
def test_following_the_advice_accepts_each_weakness(seed, tmp_path):
    run, lines = random_run(random.Random(seed)), ["format = 1"]
    (gate := tmp_path / "gate.toml").write_text(lines[0])
    while advice := [
        note.rpartition("file: ")[2]
        for note in check_gate(run, max_flip_rate=0.03, gate=gate).notes
        if "on purpose" in note
    ]:
        assert advice[0] not in lines
        gate.write_text("\n".join(lines := lines + advice))
    assert set(failed(run, max_flip_rate=0.03, gate=gate)) <= {"resilience.flip_rate <= 0.03"}


def test_a_search_alone_is_held_to_the_ceiling():
    gold = labels(100, 100)
    for fooled, passes in (2, True), (40, False):
        answers = {"search": searching(wrong_at(gold, range(0, 2 * fooled, 2)), gold)}
        run = make_run(gold, gold, answers, attacks=SEARCH)
        assert check_gate(run, max_flip_rate=0.05).passed is passes


@pytest.mark.parametrize("seed", SEEDS)
def test_a_class_whose_replies_are_unreadable_passes_no_gate(seed):
    rng = random.Random(seed)
    gold = labels(rng.randint(4, 100), rng.randint(100, 300))
    clean = [NO_ANSWER if label == "pro" else label for label in gold]
    labelled = rng.random() < 0.7
    criterion = {"labelled": labelled, **rng.choice([{}, POSITIVE])}
    rows = gold if labelled else [""] * len(gold)
    run = make_run(rows, clean, {"swap": clean}, criterion=criterion)
    assert failed(run, max_flip_rate=0.5)
    assert failed(run, baseline=run)
    assert run_verdict(run).tone != "good"


def test_a_positive_class_that_no_attack_reached_is_not_robust():
    gold = labels(40, 400)
    run = make_run(gold, gold, {"swap": [None] * 40 + gold[40:]}, criterion=POSITIVE)
    assert [*failed(run, max_flip_rate=0.05)] == ["rows of pro were tested"]
    assert run_verdict(run).title.startswith("No verdict")


def test_a_class_that_the_model_never_has_right_is_not_robust():
    clean = labels(100, 140)
    gold = clean[:200] + ["neither"] * 40
    run = make_run(gold, clean, {"swap": clean})
    assert [*failed(run, max_flip_rate=0.05)] == ["rows of neither were tested"]
    assert run_verdict(run).title.startswith("No verdict")
    assert not failed(run, baseline=run)
    of_the_others = make_run(gold, clean, {"swap": clean}, only=("pro", "con"))
    assert not failed(of_the_others, max_flip_rate=0.05)


def test_unread_edits_do_not_water_the_flip_rate_down():
    gold = labels(200, 200)
    answers = [
        {"prediction": answer, **({} if i % 10 == 0 else {"truncated": True, "unread": True})}
        for i, answer in enumerate(wrong_at(gold, range(0, 400, 40)))
    ]
    run = make_run(gold, gold, {"swap": answers}, criterion=POSITIVE)
    found = run.summary()["attacks"]["swap"]
    assert [found[key] for key in ("flip_rate", "evasion_rate", "tested_rows")] == [0.25, 0.25, 40]


def grown(rng, rows, wrong=0.0, flips=0.0, **settings):
    """A model that is the same on the first 80 rows, whatever follows them."""
    gold = ["pro", "con"] * (rows // 2)
    clean = gold[:80] + breaking(rng, gold[80:], wrong, "pro")
    attacked = wrong_at(clean, [3, 4, *rng.sample(range(80, rows), round(flips * (rows - 80)))])
    return make_run(gold, clean, {"swap": attacked}, **settings)


@pytest.mark.parametrize("seed", SEEDS)
def test_new_rows_are_held_to_the_baselines_level(seed):
    rng = random.Random(seed)
    old, rows = grown(rng, 80), 2 * rng.randint(70, 300)
    assert not failed(grown(rng, rows, flips=0.025), baseline=old)
    for worse in {"wrong": rng.uniform(0.5, 1)}, {"flips": rng.uniform(0.3, 1)}:
        found = failed(grown(rng, rows, **worse), baseline=old)
        assert found
        assert all(rule.startswith("new rows") for rule in found)


@pytest.mark.parametrize(("clean", "attacked"), [("con", "con"), ("new", "con"), ("new", "new")])
def test_a_new_class_is_held_to_the_baselines_level(clean, attacked):
    first, more = labels(40, 40), labels(100, 100)
    old = make_run(first, first, {"swap": first})
    gold, answers, variants = (first + more + [x] * 12 for x in ("new", clean, attacked))
    found = failed(make_run(gold, answers, {"swap": variants}), baseline=old)
    assert any("labels.new" in rule for rule in found) == bool(found) == (attacked != "new")


def test_new_rows_of_a_harder_class_are_no_regression():
    def run(gold):
        clean = wrong_at(gold, [i for i, label in enumerate(gold) if label == "pro"][::3])
        return make_run(gold, clean, {"swap": clean})

    first = labels(60, 540)
    assert not failed(run(first + ["pro"] * 300), baseline=run(first))


def test_only_the_same_attacks_make_new_rows_comparable():
    rng = random.Random(0)
    old = grown(rng, 80, made_by="then", variants_by="then")
    harder = {"made_by": "now", "variants_by": "then"}
    assert not failed(grown(rng, 300, flips=0.4, **harder), baseline=old)
    assert not failed(grown(rng, 300, flips=0.4, **harder), baseline=grown(rng, 80, **harder))
    assert failed(grown(rng, 300, wrong=1, **harder), baseline=old)


@pytest.mark.parametrize(
    ("made_by", "wrong", "passes"), [("now", 0, True), ("then", 0, False), ("now", 6, False)]
)
def test_a_stronger_search_fails_no_unchanged_model(made_by, wrong, passes):
    gold = labels(100, 100)

    def run(fooled, wrong, made_by):
        lines = searching(wrong_at(gold, range(fooled)), gold)
        lines[200 - wrong :] = [search_line("already_wrong")] * wrong
        clean = wrong_at(gold, range(200 - wrong, 200))
        return make_run(gold, clean, {"search": lines}, attacks=SEARCH, made_by=made_by)

    found = failed(run(190, wrong, made_by), baseline=run(90, 0, "then"))
    assert ("no regression in attacks.search.search.success_rate" in found) != passes


@pytest.mark.parametrize("seed", SEEDS)
def test_without_labels_the_clean_answers_must_stay(seed):
    rng = random.Random(seed)
    before = labels(rng.randint(30, 60), rng.randint(60, 900))

    def run(clean):
        return make_run([""] * len(clean), clean, {"swap": clean}, criterion={"labelled": False})

    assert not failed(run(breaking(rng, before, 0.04)), baseline=run(before))
    assert "its clean answers stay" in failed(
        run(breaking(rng, before, 0.6, "pro")), baseline=run(before)
    )


@pytest.mark.parametrize(
    ("broken", "rows", "limit", "exact"),
    [(19, 200, 0.05, 0.005824), (30, 200, 0.1, 0.01633), (5, 20, 0.05, 0.002574)],
)
def test_the_p_value_is_close_to_the_binomials(broken, rows, limit, exact):
    share = Share(broken, rows, rows, (broken, broken, rows))
    assert 0.95 * exact <= share.p_above(limit) <= 1.5 * exact
