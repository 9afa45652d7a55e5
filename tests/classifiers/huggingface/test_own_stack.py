"""Unusual models and adapters give the answers that transformers and PEFT give, or are refused."""

import copy
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import peft
import pytest
import torch
import transformers
from tiny_models import TEXTS, label_probabilities, plain_probabilities, row, save, tiny

from robuststance import InputError, load_model
from robuststance.classifiers.huggingface import checkpoint, location

ANSWERS = ("yes", "not at all")
PLAIN = {"chat_template": None}

pytestmark = pytest.mark.filterwarnings("ignore")


def assert_same(source, pair, texts=TEXTS, settings=None, **options):
    predictions = load_model(source, precision="fp32", **options)(texts)
    for text, prediction in zip(texts, predictions, strict=True):
        expected = plain_probabilities(pair, text, **settings or {})
        assert row(prediction) == pytest.approx(expected, abs=2e-4)


def assert_same_likelihoods(source, pair, frame="The text is: {}", space=" "):
    model = load_model(source, labels=ANSWERS, prompt="The text is: {text}", precision="fp32")
    for text, prediction in zip(TEXTS, model(TEXTS), strict=True):
        totals = label_probabilities(pair, frame.format(text), [space + x for x in ANSWERS])
        found = torch.tensor(row(prediction), dtype=torch.float64).log().tolist()
        assert found == pytest.approx(torch.tensor(totals).log_softmax(0).tolist(), abs=2e-3)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def adapted(pair, folder, settings):
    """Saves the base, and a random adapter on it in `folder / "adapter"`."""
    model = type(pair[0]).from_pretrained(save(pair, folder / "base"))
    if len(pair[1]) > model.config.vocab_size:
        model.resize_token_embeddings(len(pair[1]), mean_resizing=False)
    model = peft.get_peft_model(model, settings).eval()
    save((model, pair[1]), folder / "adapter")
    return model, pair[1]


def lora(task, *modules, **settings):
    return peft.LoraConfig(
        task_type=task, r=2, target_modules=list(modules), init_lora_weights=False, **settings
    )


def test_a_multi_label_head_gives_the_pipelines_sigmoids():
    pair = tiny(num_labels=3, problem_type="multi_label_classification")
    pipe = transformers.pipeline("text-classification", model=pair[0], tokenizer=pair[1])
    model = load_model(pair, precision="fp32")
    assert model.info.multi_label
    for prediction, answer in zip(model(TEXTS), pipe(TEXTS, top_k=None), strict=True):
        expected = {part["label"]: part["score"] for part in answer}
        assert prediction.probabilities == pytest.approx(expected, abs=1e-4)


def test_multi_label_can_be_forced_also_on_one_output():
    pair = tiny(id2label={0: "toxic"})
    forced = load_model(pair, multi_label=True, precision="fp32")("Good.").probabilities
    assert forced == pytest.approx({"toxic": row(load_model(pair, precision="fp32")("Good."))[1]})


def test_a_custom_head_is_never_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "m"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    model, tokenizer = tiny()
    model.extra = torch.nn.Linear(16, 16)
    folder = save((model, tokenizer), tmp_path / "model")
    with pytest.raises(InputError, match=r"would leave out \(extra\.bias"):
        load_model(folder)("a")
    (folder / "own.py").write_text(
        "import torch\nfrom transformers import BertForSequenceClassification\n"
        "class Own(BertForSequenceClassification):\n"
        "    def __init__(self, config):\n"
        "        super().__init__(config)\n"
        "        self.extra = torch.nn.Linear(16, 16)\n"
        "        self.dropout.register_forward_hook(lambda *given: self.extra(given[2]))\n"
    )
    edit(folder / "config.json", auto_map={"AutoModelForSequenceClassification": "own.Own"})
    with pytest.raises(InputError, match="--trust-remote-code"):
        load_model(folder)("a")
    model.dropout.register_forward_hook(lambda *given: model.extra(given[2]))
    assert_same(folder, (model, tokenizer), trust_remote_code=True)


@pytest.mark.parametrize("module", ["lm_head", "embed_tokens"])
def test_an_adapter_on_tied_embeddings(tmp_path, module):
    base = tiny("llama", "CausalLM", tie_word_embeddings=True, tokenizer=PLAIN)
    pair = adapted(base, tmp_path, lora("CAUSAL_LM", module))
    assert_same_likelihoods(tmp_path / "adapter", pair)


@pytest.mark.parametrize("kind", ["PromptTuning", "PrefixTuning", "PromptEncoder"])
def test_a_learnt_prompt_before_a_language_model(tmp_path, kind):
    settings = getattr(peft, f"{kind}Config")(task_type="CAUSAL_LM", num_virtual_tokens=3)
    pair = adapted(tiny("llama", "CausalLM", tokenizer=PLAIN), tmp_path, settings)
    for source in (pair, tmp_path / "adapter"):
        assert_same_likelihoods(source, pair)


def test_a_learnt_prompt_before_a_classifier(tmp_path):
    settings = peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=3)
    pair = adapted(tiny(), tmp_path, settings)
    cut = {"truncation": True, "max_length": 61}
    assert_same(tmp_path / "adapter", pair, [*TEXTS, "word " * 100], cut)


def test_an_adapter_with_added_tokens(tmp_path):
    model, tokenizer = tiny()
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens(["zyzzyva"])
    pair = adapted((model, tokenizer), tmp_path, lora("SEQ_CLS", "query"))
    assert_same(tmp_path / "adapter", pair, ["A zyzzyva.", *TEXTS])


def test_an_adapters_own_config_holds_also_on_the_hub(tmp_path, monkeypatch):
    pair = adapted(tiny(), tmp_path, lora("SEQ_CLS", "query"))
    folder = tmp_path / "adapter"
    pair[0].config.save_pretrained(folder)
    edit(folder / "config.json", hidden_act="relu", architectures=["BertForMaskedLM"])
    for layer in pair[0].bert.encoder.layer:
        layer.intermediate.intermediate_act_fn = torch.nn.ReLU()
    assert_same(folder, pair)

    def hub_file(self, name):
        return folder / name if (folder / name).exists() else None

    monkeypatch.setattr(location.Location, "_hub_file", hub_file)
    monkeypatch.setattr(location, "_on_the_hub", lambda name, _: location.Location(name, "abc"))
    assert checkpoint.find_checkpoint("me/adapter", None, None).adapter.path == "me/adapter"


@pytest.mark.parametrize(
    ("opening", "turn", "frame", "space"),
    [
        ("[/INST]", "[/INST] ", "[/INST]", " "),
        ("Bot: ", "Bot: ", "Bot:", " "),
        ("Bot:<think>\n", "Bot:", "Bot:<think>\n\n</think>\n\n", ""),
    ],
)
def test_a_label_is_scored_as_the_chat_template_writes_it(opening, turn, frame, space):
    template = (
        "{{ messages[0].content }}|{% if add_generation_prompt %}{{ OPENING }}"
        "{% else %}{{ TURN }}{{ messages[1].content }}{% endif %}"
    )
    template = template.replace("OPENING", repr(opening)).replace("TURN", repr(turn))
    pair = tiny("llama", "CausalLM", tokenizer={"chat_template": template})
    assert_same_likelihoods(pair, pair, "The text is: {}|" + frame, space)


def test_special_tokens_are_kept_on_request(caplog):
    pair, texts = tiny(), ["Taxes [SEP] help."]
    assert row(load_model(pair)(texts[0])) != pytest.approx(plain_probabilities(pair, texts[0]))
    assert "holds [SEP]" in caplog.text
    assert "--keep-special-tokens" in caplog.text
    assert_same(pair, pair, texts, keep_special_tokens=True)


def test_a_pipelines_length_is_adopted():
    model, tokenizer = pair = tiny()
    cut = {"truncation": True, "max_length": 8}
    pipe = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, **cut)
    assert_same(pipe, pair, settings=cut)


def test_bigbird_keeps_its_sparse_attention():
    sparse = {"block_size": 2, "num_random_blocks": 1, "hidden_size": 16, "num_hidden_layers": 1}
    config = transformers.BigBirdConfig(
        **sparse, num_attention_heads=2, intermediate_size=16, initializer_range=0.5
    )
    pair = transformers.BigBirdForSequenceClassification(config).eval(), tiny()[1]
    assert_same(pair, pair, [" ".join(TEXTS), " ".join(TEXTS[1:])])


def test_deberta_reads_beyond_its_positions_when_they_are_relative():
    pair = tiny("deberta-v2", position_biased_input=False, relative_attention=True)
    assert_same(pair, pair, [" ".join(TEXTS * 3)], max_length=200)


def test_threads_can_share_a_model():
    model = load_model(tiny(), max_length=32, precision="fp32")
    text = " ".join(TEXTS * 20)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model, [text] * 200)) == [model(text)] * 200


def test_a_symmetric_model_gives_one_answer_for_both_orders(tmp_path):
    folder = save(tiny(), tmp_path)
    (folder / "robuststance.json").write_text('{"format": 1, "shape": "pair", "symmetric": true}')
    one, other = load_model(folder, precision="fp32")([TEXTS[:2], TEXTS[1::-1]])
    assert row(one) == pytest.approx(row(other), abs=1e-5)


def test_a_git_lfs_pointer_is_named(tmp_path):
    folder = save(tiny(), tmp_path)
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match=r"Git LFS pointer.*lfs: true"):
        load_model(folder)
