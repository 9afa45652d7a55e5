"""Every way of running a model gives what the model gives for one input at a time."""

import copy

import pytest
import torch
from support import SST2_MODEL
from tiny_models import ARCHITECTURES, TEXTS, plain_probabilities, row, tiny

from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.classifiers.huggingface.checkpoint import InMemory
from robuststance.classifiers.huggingface.encoding import Encoder
from robuststance.classifiers.huggingface.runtime import batching, onednn
from robuststance.classifiers.huggingface.runtime.network import load_head_runner
from robuststance.classifiers.huggingface.runtime.precision import Decider, Logits
from robuststance.core import InputError, ModelError

FP32 = ModelOptions(precision="fp32")
CPU = torch.device("cpu")
PAIRS = [("Taxes", text) for text in TEXTS] + [("An empty second text", "")]
WAYS = {
    **dict.fromkeys(["deberta-v2", "bart", "t5", "llama"], "padded"),
    **dict.fromkeys(["xlnet", "gpt2", "bloom", "mistral"], "unpadded"),
}
LONG = "Words go on and on. " * 200


def network_of(pair):
    return load_head_runner(InMemory(*pair, None), FP32, 2)


def assert_plain(pair, network, inputs, tolerance=2e-4, bf16=False, **settings):
    with torch.inference_mode():
        found = network.score(inputs, bf16).logits.softmax(1).tolist()
    for item, probabilities in zip(inputs, found, strict=True):
        fields = [item] if isinstance(item, str) else item
        expected = plain_probabilities(pair, *fields, **settings)
        assert probabilities == pytest.approx(expected, abs=tolerance), item


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_batches_equal_single_predictions(kind):
    pair = tiny(kind, num_labels=3, tokenizer={"model_max_length": 64})
    network = network_of(pair)
    assert network.way == WAYS.get(kind, "packed")
    assert_plain(pair, network, TEXTS)
    assert_plain(pair, network, PAIRS)
    awkward = ["", " ", "a </s> b [SEP] c <|im_end|> </s>", "half \ud83d an emoji", LONG]
    with torch.inference_mode():
        logits, read = network.score(awkward, False)
    assert logits.isfinite().all()
    assert read[:4] == [None] * 4
    assert 0 < read[4][0] < len(LONG)


def test_a_tokenizer_that_pads_on_the_left_does_not_shift_positions():
    pair = tiny("gpt2", pad_token_id=2, tokenizer={"padding_side": "left"})
    network = network_of(pair)
    assert network.way == "padded"
    assert_plain(pair, network, TEXTS)


def test_a_model_that_the_packed_pass_gets_wrong_falls_back():
    pair = tiny()
    pair[0].bert.encoder.layer[0].register_forward_hook(lambda module, inputs, out: out.flip(-1))
    network = network_of(pair)
    assert network.way == "padded"
    assert_plain(pair, network, TEXTS)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")
@pytest.mark.parametrize("prepacked", [True, False])
@pytest.mark.parametrize("activation", ["gelu", "gelu_new", "relu"])
def test_both_kinds_of_linear_layer_are_right(monkeypatch, prepacked, activation):
    monkeypatch.setattr(onednn, "prefers_onednn", lambda dtype: prepacked)
    pair = tiny(hidden_act=activation, num_hidden_layers=3)
    with torch.no_grad():
        for name, weight in pair[0].named_parameters():
            if name.endswith("bias"):
                weight.normal_()
    network = network_of(pair)
    assert network.way == "packed"
    assert_plain(pair, network, TEXTS, tolerance=2e-5)


@pytest.mark.parametrize("segments", [[], ["token_type_ids"]])
def test_a_model_gets_the_segments_that_its_tokenizer_gives(segments):
    names = ["input_ids", "attention_mask", *segments]
    pair = tiny("albert", tokenizer={"model_input_names": names})
    assert ("token_type_ids" in pair[1]("a", "b")) == bool(segments)
    assert_plain(pair, network_of(pair), PAIRS)


@pytest.mark.parametrize("kind", ["bert", "roberta", "t5", "llama"])
def test_a_text_cannot_spell_a_control_token(kind):
    tokenizer = copy.deepcopy(tiny(kind)[1])
    control = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    attack, clean = Encoder(tokenizer, 512, False).encode(
        [("a", "x [SEP] </s> y</s> <pad> <|im_end|> [CLS]"), ("a", "x")]
    )
    assert [id for id in attack.ids if id in control] == [id for id in clean.ids if id in control]


@pytest.mark.parametrize(
    ("kind", "tokens"), [("bert", 64), ("roberta", 64), ("xlnet", 512), ("t5", 512), ("bloom", 512)]
)
def test_the_length_limit_where_the_tokenizer_states_none(kind, tokens):
    pair = tiny(kind, tokenizer={"model_max_length": int(1e30)})
    assert_plain(pair, network_of(pair), [LONG], truncation=True, max_length=tokens)


def test_truncation_is_reported_in_characters_for_each_field():
    model = load_classifier(tiny(), ModelOptions(max_length=8))
    assert model("one two three four five six ").read is None
    assert model("one two three four five six seven").read == (len("one two three four five six"),)
    assert model(("tax", "one two three four five")).read == (3, len("one two three four"))
    assert model(("one " * 20_000, "two " * 20_000)).read in [(7, 11), (11, 7)]


def test_a_model_that_reads_only_the_end_has_not_read_the_start():
    model = load_classifier(tiny(tokenizer={"truncation_side": "left"}))
    (read,) = model(LONG).read
    assert -len(LONG) < read < 0
    assert model(LONG[read:]) == model(LONG)._replace(read=None)


def test_a_tokenizer_without_offsets_reports_truncation():
    from transformers import ByT5Tokenizer

    short, long = Encoder(ByT5Tokenizer(), 11, False).encode(["a</s>", "x" * 100])
    assert (len(short.ids), short.read, long.read) == (6, None, (10,))


def test_a_length_beyond_the_positions_is_refused():
    with pytest.raises(InputError, match="64 positions"):
        load_classifier(tiny(), ModelOptions(max_length=65))
    with pytest.raises(InputError, match="at most 64 tokens"):
        load_classifier(tiny("roberta"), ModelOptions(max_length=66))("a")


def test_the_users_model_and_tokenizer_stay_as_they_are():
    from transformers import pipeline

    model, tokenizer = tiny("gpt2")
    pipe = pipeline("text-classification", model=model.half(), tokenizer=copy.deepcopy(tokenizer))
    model.train()

    def state():
        weights = [(p.dtype, p.requires_grad, p.sum().item()) for p in model.parameters()]
        modes = [module.training for module in model.modules()]
        return weights, modes, model.config.to_dict(), pipe.tokenizer.backend_tokenizer.to_str()

    before = state()
    classifier = load_classifier(pipe, FP32)
    assert classifier.info.fingerprint is None
    assert classifier([*TEXTS, LONG]) == classifier([*TEXTS, LONG]), "dropout is off"
    assert state() == before


def test_one_logit_is_a_sigmoid_and_says_so(caplog):
    pair = tiny(id2label={0: "toxic"})
    prediction = load_classifier(pair, FP32)("Good.")
    logit = pair[0](**pair[1]("Good.", return_tensors="pt")).logits.item()
    assert list(prediction.probabilities) == ["not toxic", "toxic"]
    assert row(prediction)[1] == pytest.approx(torch.tensor(logit).sigmoid().item(), abs=1e-4)
    assert "regression" in caplog.text


def test_nan_is_a_model_error():
    pair = tiny()
    pair[0].classifier.bias.data.fill_(float("nan"))
    with pytest.raises(ModelError, match=r"NaN for 'Good\.'"):
        load_classifier(pair)("Good.")


def test_a_batch_that_does_not_fit_in_memory_is_halved():
    def run(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return torch.tensor(batch)

    numbers = [5, 3, 9, 1, 7]
    assert batching.in_batches(run, numbers, numbers, CPU).tolist() == numbers


@pytest.mark.parametrize("kind", ["bert", "llama"])
def test_bf16_moves_the_probabilities_but_no_label(kind):
    inputs = [f"{first} {second}" for first in TEXTS for second in TEXTS] * 2
    model = load_classifier(tiny(kind, initializer_range=0.4), ModelOptions(precision="bf16"))
    rough, exact = model.predict(inputs), model.predict(inputs, "exact")
    assert [p.label for p in rough] == [p.label for p in exact]
    errors = [abs(row(a)[0] - row(b)[0]) for a, b in zip(rough, exact, strict=True)]
    assert 1e-4 < max(errors) < 0.1


def test_the_margin_grows_with_the_errors_that_it_meets():
    gaps = torch.linspace(-10, 10, 400)
    errors = torch.randn(400, generator=torch.Generator().manual_seed(0)).clamp(-2, 2) / 2
    asked_exactly = []

    def score(inputs, bf16):
        chosen = list(map(int, inputs))
        asked_exactly.extend([] if bf16 else chosen)
        logit = gaps[chosen] + errors[chosen] * bf16
        return Logits(torch.stack([torch.zeros_like(logit), logit], 1), [None] * len(chosen))

    decider = Decider(score, ("no", "yes"), "bf16", CPU)
    predictions = decider.predict([str(index) for index in range(400)], exact=False)
    assert ((gaps + errors > 0) != (gaps > 0))[(gaps + errors).abs() > 0.3].any()
    assert [p.label == "yes" for p in predictions] == (gaps > 0).tolist()
    assert len(asked_exactly) == len(set(asked_exactly)) < 200


def test_independent_scores_are_exact_near_a_half_and_else_within_their_tolerance():
    inputs = [f"{first} {second}" for first in TEXTS for second in TEXTS] * 2
    pair = tiny(num_labels=3, initializer_range=0.4, problem_type="multi_label_classification")
    model = load_classifier(pair, ModelOptions(precision="bf16"))
    rough, exact = model.predict(inputs), model.predict(inputs, "exact")
    ours, true = (torch.tensor(list(map(row, side))).logit() for side in (rough, exact))
    tolerances = torch.tensor([prediction.tolerance for prediction in rough])
    assert ((ours > 0) == (true > 0)).all()
    assert ((ours - true).abs().amax(dim=1) <= tolerances + 1e-3).all()
    assert tolerances.max() > 0 == max(prediction.tolerance for prediction in exact)


def test_a_real_model_equals_its_pipeline():
    from transformers import pipeline

    predictions = load_classifier(SST2_MODEL, FP32)(TEXTS)
    answers = pipeline("text-classification", SST2_MODEL)(TEXTS)
    assert [p.label for p in predictions] == [answer["label"] for answer in answers]
    assert [max(row(p)) for p in predictions] == pytest.approx(
        [answer["score"] for answer in answers], abs=1e-5
    )
