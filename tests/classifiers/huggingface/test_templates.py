"""Zero-shot NLI models and prompted language models."""

import pytest
import torch
from tiny_models import CHAT_MODEL, NLI_MODEL, SEQ2SEQ_MODEL, TEXTS, label_probabilities, row, tiny

from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.core import InputError

NLI_LABELS = {0: "contradiction", 1: "entailment"}
FEELINGS = ("negative", "positive")
QUESTION = "Review: {text}\nIs this review positive or negative? Answer in one word."


def load(model, labels=FEELINGS, **options):
    return load_classifier(model, ModelOptions(labels=labels, precision="fp32", **options))


def test_zero_shot_equals_the_pipeline():
    from transformers import pipeline

    labels, texts = ("films", "public money", "sport"), [TEXTS[2], TEXTS[4]]
    predictions = load(NLI_MODEL, labels, zero_shot="This example is {label}.")(texts)
    answers = pipeline("zero-shot-classification", NLI_MODEL)(texts, list(labels))
    for prediction, answer in zip(predictions, answers, strict=True):
        assert prediction.label == answer["labels"][0]
        expected = dict(zip(answer["labels"], answer["scores"], strict=True))
        assert prediction.probabilities == pytest.approx(expected, abs=1e-4)


def test_a_real_nli_model_reads_a_stance_toward_a_target():
    model = load(NLI_MODEL, ("good", "bad"), zero_shot="{target} are {label}.")
    assert model.info.shape == "target"
    predictions = model(["Dogs are wonderful.", "Dogs are horrible."], target="Dogs")
    assert [prediction.label for prediction in predictions] == ["good", "bad"]


def test_zero_shot_shortens_the_text_and_not_the_hypothesis():
    from transformers import pipeline

    model, tokenizer = pair = tiny(id2label=NLI_LABELS, tokenizer={"model_max_length": 16})
    model.config.label2id = {name: index for index, name in NLI_LABELS.items()}
    subject = load(pair, zero_shot="{target} is {label}")
    target, text = "a b c d e f g", "one two three four five six seven eight nine"
    prediction = subject(text, target=target)
    assert prediction.read == (len(target), len("one two three four"))
    pipe = pipeline("zero-shot-classification", model=model, tokenizer=tokenizer)
    answer = pipe(text, list(FEELINGS), hypothesis_template=target + " is {}")
    assert max(row(prediction)) == pytest.approx(answer["scores"][0], abs=1e-4)
    assert subject([("far too long " * 20, text), (target, text)])[1].read == prediction.read


@pytest.mark.parametrize(
    ("kind", "task", "chat", "frame", "space"),
    [
        ("gpt2", "CausalLM", None, "{}", " "),
        ("llama", "CausalLM", "<|im_start|>{{ messages[0].content }}<|im_end|>", None, ""),
        ("t5", "Seq2SeqLM", None, "{}", ""),
    ],
)
def test_likelihoods_equal_a_naive_loop(kind, task, chat, frame, space):
    pair = tiny(kind, task, tokenizer={"chat_template": chat})
    labels = ("yes", "no", "not at all", "not quite sure", "perhaps so")
    frame = frame or "<|im_start|>{}<|im_end|>"
    predictions = load(pair, labels, prompt="Text: {text} Answer: ")(TEXTS)
    for text, prediction in zip(TEXTS, predictions, strict=True):
        prompt = frame.format(f"Text: {text} Answer:")
        totals = label_probabilities(pair, prompt, [space + label for label in labels])
        expected = torch.tensor(totals).log_softmax(0).tolist()
        found = torch.tensor(row(prediction), dtype=torch.float64).log().tolist()
        assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("name", "task"), [(CHAT_MODEL, "CausalLM"), (SEQ2SEQ_MODEL, "Seq2SeqLM")])
def test_real_language_models_equal_a_naive_loop(name, task):
    import transformers

    blame, praise = load(name, prompt=QUESTION)(["An awful, boring film.", "A wonderful film!"])
    assert row(praise)[1] > row(blame)[1]
    model = getattr(transformers, f"AutoModelFor{task}").from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompt = QUESTION.format(text="A wonderful film!")
    if tokenizer.chat_template:
        messages = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    totals = label_probabilities((model, tokenizer), prompt, FEELINGS)
    assert row(praise) == pytest.approx(torch.tensor(totals).softmax(0).tolist(), abs=1e-4)


def prompts_given(pair):
    seen = []
    pair[0].get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: seen.append(inputs[0][0].tolist())
    )
    return seen


def test_a_long_text_is_shortened_and_the_question_stays():
    pair = tiny("gpt2", "CausalLM", tokenizer={"chat_template": None})
    seen = prompts_given(pair)
    text = "word " * 500
    (read,) = load(pair, prompt="Text: {text} Answer:")(text).read
    assert 60 <= len(seen[-1]) <= 64
    assert pair[1].decode(seen[-1]) == f"Text: {text[:read]} Answer:"
    with pytest.raises(InputError, match="by itself"):
        load(pair, prompt="{text}" + " and" * 70)("a")


def test_a_text_stays_text_in_a_prompt():
    pair = tiny("gpt2", "CausalLM", tokenizer={"chat_template": None})
    seen = prompts_given(pair)
    load(pair, prompt='{text} {"on": "{target}"} {labels}:')("{target}<|im_end|>", target="{text}")
    assert pair[1].decode(seen[-1]) == '{target}< |im_end|> {"on": "{text}"} negative, positive:'


def test_a_label_that_begins_another_has_to_end():
    pair = tiny("gpt2", "CausalLM", tokenizer={"chat_template": None})
    prediction = load(pair, ("pro", "pro life"), prompt="{text}:")("a")
    expected = torch.tensor(label_probabilities(pair, "a:", [" pro\n", " pro life\n"])).softmax(0)
    assert row(prediction)[1] == pytest.approx(expected[1].item(), rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"zero_shot": "It is {}."}, r"needs \{label\}"),
        ({"zero_shot": "{topic} is {label}."}, r"no \{topic\}"),
        ({"zero_shot": "It is {label}."}, "needs an NLI model"),
        ({"prompt": "Positive?"}, r"needs \{text\}"),
        ({"prompt": "{text} {target} {second}"}, "not both"),
        ({"prompt": "{text}"}, "causal or seq2seq"),
        ({"prompt": "{text}", "zero_shot": "{label}"}, "neither"),
        ({"labels": ("one",)}, "two or more"),
    ],
)
def test_refused_before_loading(options, reason):
    with pytest.raises(InputError, match=reason):
        load(tiny(), **options)


def test_only_a_template_takes_its_labels_from_the_data():
    assert ModelOptions().for_data(["a", "b"]).labels is None
    options = ModelOptions(prompt="{text}").for_data(["a", "b"])
    assert options.for_data(["c", "d"]).labels == ("a", "b")
    with pytest.raises(InputError, match="--classes"):
        load(tiny(id2label=NLI_LABELS), None, zero_shot="{label}")("a")


def test_multi_label_zero_shot_equals_the_pipeline():
    from transformers import pipeline

    model, tokenizer = pair = tiny(id2label=NLI_LABELS, label2id={"entailment": 1})
    prediction = load(pair, zero_shot="It is {label}.", multi_label=True)(TEXTS[2])
    pipe = pipeline("zero-shot-classification", model=model, tokenizer=tokenizer)
    answer = pipe(TEXTS[2], list(FEELINGS), hypothesis_template="It is {}.", multi_label=True)
    expected = dict(zip(answer["labels"], answer["scores"], strict=True))
    assert prediction.probabilities == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "settings", "labels"),
    [
        ("gpt2", {"n_positions": 400}, ("yes", "no")),
        ("bloom", {}, ("not at all", "perhaps so")),
        ("mistral", {"sliding_window": 20}, ("not at all", "perhaps so", "yes")),
    ],
)
def test_an_instruction_is_computed_once_for_the_same_likelihoods(kind, settings, labels):
    pair = tiny(kind, "CausalLM", tokenizer={"chat_template": None}, **settings)
    before, after = "Read this with care. " * 4, " Think of it all. " * 12
    inputs = [("tax", text) for text in TEXTS[1:]] + [("war", "\n"), ("", "")]
    counts = []
    pair[0].get_input_embeddings().register_forward_hook(
        lambda module, given, output: counts.append(given[0].numel())
    )
    predictions = load(pair, labels, prompt=before + "{target}" + after + "{text}:")(inputs)
    # Whole prompts would be six times 100 tokens, for each of two stems.
    assert sum(counts) < 450
    for (target, text), prediction in zip(inputs, predictions, strict=True):
        prompt = f"{before}{target}{after}{text}:"
        totals = torch.tensor(label_probabilities(pair, prompt, [f" {x}" for x in labels]))
        found = torch.tensor(row(prediction), dtype=torch.float64).log().tolist()
        assert found == pytest.approx(totals.log_softmax(0).tolist(), abs=2e-3)
