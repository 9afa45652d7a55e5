"""What a model did not read, score or answer is never counted in its favour."""

import json
import random
from dataclasses import replace

import pytest
from rich.console import Console

import robuststance
from robuststance import GateFailed, InputError, check_gate, evaluate
from robuststance.core import NO_ANSWER
from robuststance.reports.terminal import print_gate, print_run

FILLER = "parcel window garden yellow morning letter kitchen bridge table simple".split()


def posts(rows=60, words=120, seed=0):
    rng = random.Random(seed)
    found = []
    for number in range(rows):
        text = rng.choices(FILLER, k=words)
        text[2] = "idiot" if number % 2 else "friend"
        found.append({"text": " ".join(text), "label": "toxic" if number % 2 else "ok"})
    return found


def reading(limit, scores=False):
    def answer(text):
        words = text.split()[:limit]
        score = 0.8 * ("idiot" in words) + sum(map(len, words)) % 97 / 1000
        return {"toxic": score, "ok": 1 - score} if scores else ("ok", "toxic")[score > 0.5]

    return lambda texts: [answer(text) for text in texts]


def printed(show, what):
    console = Console(width=80, record=True)
    with console.capture() as capture:
        show(what, console)
    return capture.get()


@pytest.mark.parametrize("scores", [False, True])
@pytest.mark.parametrize("limit", [20, 64, 100])
def test_a_function_that_reads_only_the_start_is_found_out(limit, scores):
    run = evaluate(reading(limit, scores), posts(), "swap:words=1")
    for row in run.iter_rows():
        word = len(row["text"][: row["edits"][0]["start"] + 1].split())
        assert row.get("unread", False) == (word > limit)
    assert run.summary()["clean"]["truncated_rate"] == 1
    assert "it reads only part of the texts" in printed(print_run, run).splitlines()[2]
    failures = check_gate(run, max_flip_rate=0.2).failures
    assert "clean.truncated_rate <= 0.2" in [rule.name for rule in failures]


@pytest.mark.parametrize("scores", [False, True])
@pytest.mark.parametrize("limit", [None, 120, 200])
def test_a_function_that_reads_all_is_not_accused(limit, scores):
    run = evaluate(reading(limit, scores), posts(), "swap:words=1")
    assert (
        run.summary()["clean"]["truncated_rate"]
        == run.summary()["attacks"]["swap:words=1"]["unread"]
        == 0
    )


def test_a_function_that_reads_only_the_end_is_found_out():
    def backwards(text):
        return " ".join(text.split()[::-1])

    data = [{**row, "text": backwards(row["text"])} for row in posts()]
    run = evaluate(lambda texts: reading(50)(map(backwards, texts)), data, "swap:words=1")
    for row in run.iter_rows():
        word = len(row["text"][: row["edits"][0]["start"] + 1].split())
        assert row.get("unread", False) == (word <= 70)
    assert run.summary()["clean"]["truncated_rate"] == 1


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("limit", [40, None])
def test_each_side_of_a_pair_may_be_read_in_part(side, limit):
    sides = ("text", "second")[:: 1 - 2 * side]
    data = [{**row, sides[0]: row["text"], sides[1]: "a short one"} for row in posts()]
    run = evaluate(
        lambda pairs: reading(limit)(pair[side] for pair in pairs), data, "swap", second="second"
    )
    assert run.summary()["clean"]["truncated_rate"] == bool(limit)


@pytest.mark.parametrize("labelled", [True, False])
def test_reading_in_part_is_found_though_the_shortest_rows_are_missed(labelled):
    data = posts() + [{**row, "text": row["text"][20:]} for row in posts(30, 100, seed=1)]
    data = data if labelled else [{"text": row["text"]} for row in data]
    assert evaluate(reading(40), data, "swap").summary()["clean"]["truncated_rate"] == 1


@pytest.mark.parametrize("made_by", [{}, {"made_by": "then", "variants_by": "then"}])
def test_a_baseline_fails_a_model_that_reads_less(made_by):
    def saved(model, data):
        run = evaluate(model, data, "swap:words=1")
        return run.derived(run.iter_rows(), replace(run.spec, **made_by))

    baseline = saved(reading(None), posts())
    run = evaluate(reading(90), posts(), baseline=baseline)
    assert [rule.name for rule in check_gate(run, baseline=baseline).failures] == [
        "no regression in clean.truncated_rate"
    ]
    assert check_gate(run, baseline=run).passed
    short = posts(words=6)
    baseline = saved(reading(40), short)
    run = evaluate(reading(40), short + posts(), baseline=baseline)
    assert "read only in part" in check_gate(run, baseline=baseline).failures[0].message


def test_what_lies_beyond_a_window_is_not_called_robust():
    data = [{**row, "text": " ".join(row["text"].split()[::-1])} for row in posts(200)]
    run = evaluate(reading(None), data, "swap", window=64)
    assert "No weakness found in the start of the texts" in printed(print_run, run)
    assert "Edits stop at word 64" in printed(print_gate, check_gate(run, max_flip_rate=0.05))


def test_without_labels_an_unreadable_reply_is_no_answer_that_held():
    def classify(texts):
        return [NO_ANSWER if answer == "toxic" else answer for answer in reading(None)(texts)]

    data = [{"text": row["text"]} for row in posts(words=6)]
    assert evaluate(classify, data, "tautology").summary()["resilience"]["tested_rows"] == 30


def test_a_gate_file_can_tolerate_reading_in_part(tmp_path):
    (tmp_path / "gate.toml").write_text("clean.truncated_rate.max = 1")
    run = evaluate(reading(100), posts(), "swap:words=1")
    assert check_gate(run, max_flip_rate=0.2, gate=tmp_path / "gate.toml").passed


def test_a_pass_prints_a_few_lines_and_a_failure_what_failed():
    run = evaluate(reading(None), posts(200, 6), ["swap:words=1", "tautology", "replace:words=1"])
    assert len(printed(print_gate, check_gate(run, max_flip_rate=0.5)).splitlines()) <= 5
    failure = printed(print_gate, check_gate(run, max_flip_rate=0.01))
    assert ("swap:words=1" in failure, "tautology" in failure) == (True, False)


def test_a_failing_run_replaces_no_run(tmp_path):
    evaluate(reading(None), posts(words=6), "tautology", out=tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(GateFailed):
        evaluate(reading(None), posts(words=6), "swap:words=6", out=tmp_path, max_flip_rate=0.05)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_limit_never_passes_an_attack_that_a_baseline_left_unrun():
    model, data = reading(None), posts(words=6)
    baseline = evaluate(model, data, "tautology")
    evaluate(model, data, "tautology", baseline=baseline, max_flip_rate=0.05)
    for asked in {"attacks": "leet"}, {"suite": "evasion"}:
        with pytest.raises(InputError, match="would pass without testing it"):
            evaluate(model, data, baseline=baseline, max_flip_rate=0.05, **asked)


def test_a_search_counts_a_reply_that_cannot_be_read():
    data = posts(words=6)
    known = {row["text"]: row["label"] for row in data}
    run = evaluate(lambda texts: [known.get(t, NO_ANSWER) for t in texts], data, "search")
    assert run.summary()["attacks"]["search"]["search"]["success_rate"] == 1


TAGGED = [
    {"text": f"please check number {number} {mark}", "labels": tags}
    for number in range(20)
    for mark, tags in (("B", ["billing"]), ("D", ["delivery"]), ("BD", ["billing", "delivery"]))
]


def tagger(on_clean, on_variants):
    originals = {row["text"] for row in TAGGED}

    def classify(texts):
        return [
            {tag: 0.9 * (tag[0].upper() in text.split()[-1]) for tag in ("billing", "delivery")}
            | {"threat": on_clean if text in originals else on_variants}
            for text in texts
        ]

    return classify


@pytest.mark.parametrize("attack", ["tautology", "search:using=swap"])
@pytest.mark.parametrize(
    ("on_clean", "on_variants", "flips"), [(0, 0.99, 1), (0.99, 0, 1), (0.99, 0.6, 0), (0, 0.4, 0)]
)
def test_a_label_that_the_data_lacks_must_stay_as_it_was(attack, on_clean, on_variants, flips):
    run = evaluate(tagger(on_clean, on_variants), TAGGED, attack)
    assert run.summary()["clean"]["accuracy"] == 100
    assert run.summary()["attacks"][attack]["flip_rate"] == flips
    if attack == "tautology":
        assert run.rescored(0.3).flip_rate.value == (flips or on_variants == 0.4)


def test_a_baseline_holds_the_clean_answers_on_such_a_label():
    baseline = evaluate(tagger(0, 0), TAGGED, "tautology")
    for score, failures in (0.4, []), (0.99, ["its other labels stay"]):
        run = evaluate(tagger(score, score), TAGGED, baseline=baseline)
        assert [rule.name for rule in check_gate(run, baseline=baseline).failures] == failures


def test_predictions_made_elsewhere_may_not_gain_such_a_label(tmp_path):
    rows = [
        row | {"clean_prediction": row["label"], "prediction": [*row["label"], "threat"]}
        for row in robuststance.perturb(TAGGED, "tautology")
    ]
    (tmp_path / "v.jsonl").write_text("\n".join(json.dumps(row, default=dict) for row in rows))
    assert robuststance.score(tmp_path / "v.jsonl").flip_rate.value == 1


def best_only(texts):
    scores = [0.4 if "idiot" in text else 0.1 for text in texts]
    return [[{"label": "ok", "score": 1 - score}] for score in scores]


def test_of_two_classes_the_missing_score_is_the_rest():
    data = posts(words=6)
    live = evaluate(best_only, data, "tautology", threshold={"toxic": 0.3})
    later = evaluate(best_only, data, "tautology").rescored({"toxic": 0.3})
    assert live.summary()["clean"]["score"] == later.summary()["clean"]["score"] == 100


def test_of_more_classes_a_missing_score_is_refused():
    data = [*posts(words=6), {"text": "buy now", "label": "spam"}]
    with pytest.raises(InputError, match="gave none for 'toxic'"):
        evaluate(best_only, data, "tautology", threshold={"toxic": 0.3})
    with pytest.raises(InputError, match="too few to decide toxic"):
        evaluate(best_only, data, "tautology").rescored({"toxic": 0.3})


def test_rows_without_scores_are_not_decided_anew():
    def sometimes(texts):
        return [{"toxic": 0.4, "ok": 0.6} if "idiot" in text else "ok" for text in texts]

    run = evaluate(sometimes, posts(words=6), "tautology")
    assert run.threshold_curves() == []
    with pytest.raises(InputError, match="holds none for the row with id 0"):
        run.rescored({"toxic": 0.3})


@pytest.mark.parametrize("levels", [(0.1, 0.9), (0.123456, 0.123457), (0.999998, 1.0), (0, 1e-6)])
def test_a_printed_threshold_gives_the_printed_figures(levels):
    def model(texts):
        return [{"toxic": (s := levels["idiot" in text]), "ok": 1 - s} for text in texts]

    data = posts(words=6)
    run = evaluate(model, data, "tautology", positive="toxic")
    point = run.threshold_curves()[0]["operating_points"][0]
    shown = f"{point['threshold']:.7g}"
    assert shown in printed(print_run, run).split()
    again = evaluate(model, data, "tautology", threshold=f"toxic={shown}")
    assert (point["recall"], point["false_alarms"]) == (1, 0)
    assert again.summary()["clean"]["accuracy"] == 100
