import json
import logging
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from robuststance import harden
from robuststance.classifiers import load_classifier
from robuststance.core import InputError, ModelError
from robuststance.training import loop, train_s3c, train_stance
from robuststance.training.scoring import majority_scores, score

THREE = ("favor", "against", "none")
QUICK = {"epochs": 2, "contrastive_epochs": 2, "learning_rate": 5e-3}


def weights(folder):
    (path,) = Path(folder).glob("*.safetensors")
    return load_file(path)


def description(folder):
    return json.loads((folder / "robuststance.json").read_text())


def assert_identical(one, other):
    torch.testing.assert_close(weights(one), weights(other), atol=0, rtol=0)


@pytest.mark.parametrize("lora", [False, True])
def test_a_model_learns_and_loads_with_its_label_names(tiny, rows, tmp_path, lora):
    out, test = tmp_path / "model", rows(30, THREE, seed=1)
    report = train_stance(
        rows(120, THREE),
        test=test,
        out=out,
        base=tiny(),
        strategy="hard-easy",
        lora=lora,
        **QUICK | {"epochs": 8, "dropout": 0.0},
    )
    assert report["scores"]["test"]["macro_f1"] == 100
    assert json.loads((out / "training.json").read_text()) == report
    assert description(out) == {
        "format": 1,
        "labels": ["against", "favor", "none"],
        "shape": "target",
        "max_length": 100,
        "base_model": tiny(),
    }
    assert not (out / "checkpoint").exists()
    assert {weight.dtype for weight in weights(out).values()} == {
        torch.float16 if lora else torch.float32
    }
    gold = [row["label"] for row in test]
    # For an adapter, transformers takes the label names and the tokenizer from the base.
    names = {"id2label": dict(enumerate(description(out)["labels"]))}
    own = {"tokenizer": str(out), "model_kwargs": names} if lora else {}
    stock = pipeline("text-classification", str(out), **own)
    answers = stock([{"text": row["target"], "text_pair": row["text"]} for row in test])
    assert [answer["label"] for answer in answers] == gold
    ours = load_classifier(str(out)).predict([(row["target"], row["text"]) for row in test])
    assert [answer.label for answer in ours] == gold


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("kind", ["albert", "bert", "roberta", "distilbert", "xlnet", "electra"])
def test_s3c_saves_the_model_that_it_scored(tiny, rows, tmp_path, kind, lora):
    pairs = [
        {"argument1": "the plan", "argument2": row["text"], "is_same_side": row["label"] == "favor"}
        for row in rows(96)
    ]
    report = train_s3c(
        pairs,
        dev=pairs[:31],
        out=tmp_path,
        base=tiny(kind),
        lora=lora,
        learning_rate=6e-3,
        dropout=0.0,
    )
    scores = report["scores"]["dev"]
    assert scores["binary_f1"] > 90 and scores["seen_in_training"] == 31
    assert scores["majority"]["accuracy"] == pytest.approx(100 * 16 / 31)
    assert description(tmp_path)["labels"] == ["different", "same"]
    inputs = [(pair["argument1"], pair["argument2"]) for pair in pairs[:31]]
    answers = [answer.label for answer in load_classifier(str(tmp_path)).predict(inputs, "exact")]
    gold = ["same" if pair["is_same_side"] else "different" for pair in pairs[:31]]
    assert score(gold, answers)["macro_f1"] == scores["macro_f1"]


def test_the_seed_and_the_strategy_decide_the_model(tiny, rows, tmp_path):
    def head(name, **settings):
        train_stance(rows(), out=tmp_path / name, base=tiny(), **QUICK, **settings)
        return tuple(weights(tmp_path / name)["classifier.weight"].flatten().tolist())

    strategies = ["baseline", "random", "random2", "hard", "hard-easy"]
    heads = {head(strategy, strategy=strategy) for strategy in strategies}
    heads.add(head("other", strategy="random2", seed=1))
    heads.add(head("untargeted", strategy="random2", contrastive_no_target=True))
    assert len(heads) == 7
    head("again", strategy="random2")
    assert_identical(tmp_path / "again", tmp_path / "random2")


@pytest.mark.parametrize(
    ("stop", "lora"),
    [
        (("contrastive", 4), False),
        (("contrastive", 12), True),
        (("fine-tuning", 4), True),
        (("scoring dev", 1), False),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_model(
    tiny, rows, tmp_path, monkeypatch, stop, lora
):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    options = {"dev": rows(9, seed=1), "base": tiny(), "strategy": "random2", "lora": lora, **QUICK}
    whole, parts = [], []

    def interrupt(stage, done, total):
        parts.append((stage, done))
        if (stage, done) == stop and parts.count(stop) == 1:
            raise KeyboardInterrupt

    expected = train_stance(
        rows(), out=tmp_path / "whole", progress=lambda *step: whole.append(step[:2]), **options
    )
    with pytest.raises(KeyboardInterrupt):
        train_stance(rows(), out=tmp_path / "parts", progress=interrupt, **options)
    with pytest.raises(InputError, match="differs in: seed"):
        train_stance(rows(), out=tmp_path / "parts", seed=1, **options)
    assert train_stance(rows(), out=tmp_path / "parts", progress=interrupt, **options) == expected
    assert_identical(tmp_path / "whole", tmp_path / "parts")
    assert len(parts) <= len(whole) + 2, "at most the step under way is done again"


def test_the_best_epoch_on_dev_is_kept(tiny, rows, tmp_path):
    opposite = {"favor": "against", "against": "favor"}
    contrary = [{**row, "label": opposite[row["label"]]} for row in rows(40, seed=1)]
    options = {"dev": contrary, "base": tiny(), "epochs": 8, "learning_rate": 3e-3}
    best = train_stance(rows(), out=tmp_path / "best", **options)
    last = train_stance(rows(), out=tmp_path / "last", keep="last", **options)
    by_epoch = [epoch["score"] for epoch in best["history"]]
    assert best["scores"]["dev"]["macro_f1"] == max(by_epoch) > by_epoch[-1]
    assert last["scores"]["dev"]["macro_f1"] == by_epoch[-1]


def test_frozen_layers_stay_as_they_were(tiny, rows, tmp_path):
    frozen = {"freeze_layers": 1, "contrastive_freeze_layers": 1}
    train_stance(rows(), out=tmp_path, base=tiny(), strategy="hard", **frozen, **QUICK)
    before, after = weights(tiny()), weights(tmp_path)
    shared = before.keys() & after.keys()
    changed = {name for name in shared if not before[name].equal(after[name])}
    assert changed and all(".layer.1." in name for name in changed)


@pytest.mark.parametrize("first_lora", [False, True])
@pytest.mark.parametrize("then_lora", [False, True])
def test_training_continues_from_a_classifier_or_an_adapter(
    tiny, rows, tmp_path, first_lora, then_lora
):
    first, then, data = tmp_path / "first", tmp_path / "then", rows(90, THREE)
    train_stance(
        data, out=first, base=tiny(), lora=first_lora, epochs=8, learning_rate=5e-3, dropout=0.0
    )
    report = train_stance(
        data, dev=data, out=then, base=str(first), lora=then_lora, epochs=1, learning_rate=1e-9
    )
    assert report["scores"]["dev"]["accuracy"] > 95
    answers = load_classifier(str(then)).predict([(row["target"], row["text"]) for row in data])
    reloaded = score([row["label"] for row in data], [answer.label for answer in answers])
    assert reloaded["accuracy"] == report["scores"]["dev"]["accuracy"]


def test_bf16_is_close_to_fp32(tiny, rows, tmp_path):
    losses = []
    for precision in "fp32", "bf16":
        options = {"base": tiny(), "strategy": "random", "precision": precision, "dropout": 0.0}
        report = train_stance(
            rows(), out=tmp_path / precision, **options, epochs=1, contrastive_epochs=1
        )
        losses.append([epoch["loss"] for epoch in report["history"]])
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.03)


def test_a_topic_is_kept_and_seen_rows_are_reported(tiny, rows, tmp_path, caplog):
    train = rows()
    test = [row for row in train if row["target"] == "zoos"][:3]
    test += [{"target": name, "text": "a new text", "label": "favor"} for name in ("zoos", "taxes")]
    with caplog.at_level(logging.WARNING, "robuststance"):
        report = train_stance(
            train, test=test, out=tmp_path, base=tiny(), topic="Zoos", no_target=True, epochs=1
        )
    assert "3 of the 4 test rows" in caplog.text
    assert report["scores"]["test"]["seen_in_training"] == 3
    assert description(tmp_path)["shape"] == "text"


def test_a_loss_that_is_not_a_number_stops_the_run(tiny, rows, tmp_path):
    with pytest.raises(ModelError, match="Lower the learning rate"):
        train_stance(rows(), out=tmp_path, base=tiny(), learning_rate=1e30)
    assert not list(tmp_path.glob("*.safetensors"))


def test_scores_match_the_same_side_papers():
    gold = ["same"] * (4254 + 855) + ["different"] * (3873 + 439)
    answers = ["same"] * 4254 + ["different"] * (855 + 3873) + ["same"] * 439
    expected = {"accuracy": 86.265, "macro_f1": 86.242, "binary_f1": 86.799}
    assert score(gold, answers) == pytest.approx(expected, abs=1e-3)
    majority = majority_scores(["same"] * 534 + ["different"] * 466)
    assert (majority["accuracy"], round(majority["macro_f1"], 1)) == (53.4, 34.8)


@pytest.mark.parametrize("with_dev", [False, True])
def test_a_model_that_gives_one_label_is_warned_of(tiny, rows, tmp_path, caplog, with_dev):
    # No word tells the label, so the commonest is the best answer.
    blind = [{"text": "the plan", "label": "favor" if n % 4 else "against"} for n in range(32)]
    options = {"base": tiny(), "epochs": 6, "learning_rate": 5e-3, "dropout": 0.0}
    train_stance(rows(), dev=rows() if with_dev else None, out=tmp_path / "fine", **options)
    assert "COLLAPSED" not in caplog.text
    train_stance(blind, dev=blind if with_dev else None, out=tmp_path / "blind", **options)
    assert "COLLAPSED TO ONE LABEL: it answers 'favor' for 32 of the 32" in caplog.text


def test_a_symmetric_model_ignores_the_order_and_stays_so_when_hardened(tiny, rows, tmp_path):
    pairs = [
        {"argument1": "the plan", "argument2": row["text"], "is_same_side": row["label"] == "favor"}
        for row in rows()
    ]
    first, then = tmp_path / "first", tmp_path / "then"
    options = {"base": tiny(), "learning_rate": 6e-3, "dropout": 0.0}
    report = train_s3c(pairs, test=pairs, out=first, symmetric=True, **options)
    assert report["scores"]["test"]["accuracy"] > 90
    harden(first, pairs, out=then, attacks="swap", epochs=1, epoch_rows=8)
    one, other = load_classifier(str(then)).predict([("zoos", "good tax"), ("good tax", "zoos")])
    assert one.probabilities == pytest.approx(other.probabilities, abs=1e-6)


def test_a_classifier_trained_without_segment_ids_goes_on_without(tiny, rows, tmp_path):
    own, then = tmp_path / "own", tmp_path / "then"
    AutoModelForSequenceClassification.from_pretrained(
        tiny("albert"), id2label={0: "against", 1: "favor"}, label2id={"against": 0, "favor": 1}
    ).save_pretrained(own)
    names = ["input_ids", "attention_mask"]
    AutoTokenizer.from_pretrained(tiny("albert"), model_input_names=names).save_pretrained(own)
    train_stance(rows(), out=then, base=str(own), epochs=1, learning_rate=1e-9)
    before, after = (load_classifier(str(x)).predict([("zoos", "good")])[0] for x in (own, then))
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-5)
