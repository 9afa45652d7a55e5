"""The tuned steps must compute what stock transformers and PEFT compute."""

from collections import Counter
from functools import partial
from random import Random

import pytest
import torch
from support import shared_data
from torch.nn.functional import cross_entropy

from robuststance.classifiers.huggingface.runtime.precision import has_fast_bf16
from robuststance.data import read_dataset
from robuststance.training.batches import mixed_batches
from robuststance.training.encoding import Tokenized
from robuststance.training.fast_paths import frozen_linears
from robuststance.training.learner import Learner
from robuststance.training.loop import Stage, Trainer, start_accelerator
from robuststance.training.objectives import Classification, Contrastive, mask_tokens, mean_pool
from robuststance.training.settings import TrainingSettings
from robuststance.training.triplets import distances, mined_loss

ENCODERS = ["bert", "roberta", "albert", "electra", "distilbert"]
ROWS, CLASSES = list(range(12)), [0, 1] * 6


def prepared(base, rows, lora):
    learner = Learner(TrainingSettings(base=base, lora=lora, dropout=0.0), ["against", "favor"])
    for name, weight in learner.model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.1)
    return learner, Tokenized(learner.tokenizer, [(row["target"], row["text"]) for row in rows(12)])


def loss_and_gradients(module, compute):
    module.zero_grad()
    torch.manual_seed(1)
    loss = compute()
    loss.backward()
    return loss, {name: p.grad for name, p in module.named_parameters() if p.grad is not None}


def assert_same_step(objective, stock):
    with frozen_linears(objective):
        tuned = loss_and_gradients(objective, lambda: objective(ROWS))
    assert tuned[1]
    torch.testing.assert_close(tuned, loss_and_gradients(objective, stock), atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("kind", [*ENCODERS, "xlnet"])
def test_the_classification_step_is_the_stock_one(tiny, rows, kind, lora):
    learner, inputs = prepared(tiny(kind), rows, lora)
    learner.freeze(0 if kind == "albert" else 1)
    batch = inputs.batch(ROWS, "cpu")
    assert_same_step(
        Classification(learner, inputs, CLASSES),
        lambda: cross_entropy(learner.model(**batch).logits, torch.tensor(CLASSES)),
    )


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("kind", ENCODERS)
def test_the_contrastive_step_is_the_stock_one_plus_triplets(tiny, rows, kind, lora):
    learner, inputs = prepared(tiny(kind), rows, lora)
    objective = Contrastive(learner, inputs, CLASSES, strategy="hard", margin=0.5)
    assert objective.model.get_output_embeddings().weight is (
        learner.model.get_input_embeddings().weight
    )

    def stock():
        batch = inputs.batch(ROWS, "cpu")
        masked, chosen = mask_tokens(batch["input_ids"], learner.tokenizer)
        labels = batch["input_ids"].masked_fill(~chosen, -100)
        output = objective.model(
            **batch | {"input_ids": masked}, labels=labels, output_hidden_states=True
        )
        states = zip(output.hidden_states[-1], inputs.lengths, strict=True)
        embeddings = torch.stack([row[:length].mean(0) for row, length in states])
        return output.loss + mined_loss(embeddings, torch.tensor(CLASSES), "hard", 0.5)

    assert_same_step(objective, stock)


@pytest.mark.skipif(not has_fast_bf16(torch.device("cpu")), reason="needs a CPU with bf16")
def test_packed_layers_in_bf16_give_the_gradients_of_fp32(tiny, rows):
    learner, inputs = prepared(tiny(), rows, lora=True)
    objective = Classification(learner, inputs, CLASSES)

    def in_bf16():
        with torch.autocast("cpu", torch.bfloat16):
            return objective(ROWS)

    with frozen_linears(objective):
        loss, rounded = loss_and_gradients(objective, in_bf16)
    exact_loss, exact = loss_and_gradients(objective, lambda: objective(ROWS))
    assert loss.item() == pytest.approx(exact_loss.item(), rel=0.01)
    error = sum((rounded[name] - exact[name]).square().sum() for name in exact).sqrt()
    assert 0 < error < 0.05 * sum(gradient.square().sum() for gradient in exact.values()).sqrt()


def test_a_batch_with_nothing_masked_and_no_triplet_has_no_loss(tiny, rows):
    learner, _ = prepared(tiny(), rows, lora=True)
    unknown_words = Tokenized(learner.tokenizer, ["xyzzy", "plugh"])
    objective = Contrastive(learner, unknown_words, [0, 0], strategy="random2", margin=0.5)
    with frozen_linears(objective):
        loss, gradients = loss_and_gradients(objective, lambda: objective([0, 1]))
    assert loss == 0
    assert not any(gradient.any() for gradient in gradients.values())


def test_masking_has_berts_shares_and_spares_special_tokens(tiny, rows):
    tokenizer = prepared(tiny(), rows, lora=False)[0].tokenizer
    ids = torch.tensor([[tokenizer.cls_token_id, *[7] * 50, tokenizer.pad_token_id]] * 2000)
    masked, chosen = mask_tokens(ids, tokenizer)
    assert not chosen[:, [0, -1]].any() and (masked == ids)[~chosen].all()
    assert chosen.sum() / 100_000 == pytest.approx(0.15, abs=0.005)
    by_chance = 0.1 / len(tokenizer)
    for token, share in (tokenizer.mask_token_id, 0.8), (7, 0.1):
        found = (masked[chosen] == token).float().mean()
        assert found == pytest.approx(share + by_chance, abs=0.012)


def test_a_separator_in_a_text_stays_text(tiny, rows):
    tokenizer = prepared(tiny(), rows, lora=False)[0].tokenizer
    ids = Tokenized(tokenizer, [("taxes", "good [SEP] bad")]).batch([0], "cpu")["input_ids"]
    assert (ids == tokenizer.sep_token_id).sum() == 2


def test_the_contrastive_stage_draws_unseen_texts_of_one_stance_together():
    examples = read_dataset(
        shared_data("s3c/argkp/arguments_train.csv"),
        text="argument",
        target="topic",
        label="stance",
    ).examples
    debate = Counter(row.target for row in examples).most_common(1)[0][0]
    stances = {row.text: int(row.label == "1") for row in examples if row.target == debate}
    texts = Random(0).sample(sorted(stances), len(stances))
    held_out, train = texts[:40], texts[40:136]
    settings = TrainingSettings(lora=True, dropout=0.0)
    learner = Learner(settings, ["against", "favor"])

    def same_over_opposite():
        batch = Tokenized(learner.tokenizer, held_out).batch(range(len(held_out)), "cpu")
        with torch.no_grad():
            states = learner.model.base_model(**batch).last_hidden_state
        distance = distances(mean_pool(states, batch["attention_mask"]))
        sides = torch.tensor([stances[text] for text in held_out])
        opposite = sides[:, None] != sides
        return distance[(~opposite).fill_diagonal_(False)].mean() / distance[opposite].mean()

    before = same_over_opposite()
    inputs, classes = Tokenized(learner.tokenizer, train), [stances[text] for text in train]
    stage = Stage(
        name="contrastive",
        objective=Contrastive(learner, inputs, classes, strategy="random", margin=0.5),
        batches=partial(mixed_batches, inputs.lengths, classes, 16),
        epochs=2,
        learning_rate=3e-3,
        freeze_layers=3,
    )
    Trainer(learner, settings, start_accelerator()).run([stage])
    assert same_over_opposite() < before - 0.1


@pytest.mark.parametrize("words", [1, 20, 60])
def test_deberta_gives_its_own_logits_with_only_the_positions_in_use(tiny, rows, words):
    learner, _ = prepared(tiny("deberta-v2"), rows, lora=False)
    stock = type(learner.model)(learner.model.config).eval()
    stock.load_state_dict(learner.model.state_dict())
    batch = Tokenized(learner.tokenizer, ["good " + "the plan " * words, "bad"]).batch(
        [0, 1], "cpu"
    )
    torch.testing.assert_close(learner.logits(batch), stock(**batch).logits, atol=1e-5, rtol=0)


@pytest.mark.parametrize("lora", [False, True])
def test_no_stage_fetches_kernels_from_the_hub(tiny, rows, lora):
    learner, _ = prepared(tiny(), rows, lora)
    for model in learner.model, learner.masked_language_model():
        assert model.train().use_kernels is False
