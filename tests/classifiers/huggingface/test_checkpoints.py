"""Folders, adapters and hub ids: what is read from their files, and what is refused."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys

import pytest
from support import SST2_MODEL
from tiny_models import TEXTS, plain_probabilities, row, save, tiny

from robuststance.classifiers import ModelOptions, load_classifier, reference
from robuststance.classifiers.cache import fingerprint
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.classifiers.huggingface.runtime.network import load_head_runner
from robuststance.classifiers.huggingface.runtime.weights import load_weights
from robuststance.core import InputError

FP32 = ModelOptions(precision="fp32")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return save(tiny(id2label={0: "con", 1: "pro"}), tmp_path_factory.mktemp("model"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def edit(path, **changes):
    content = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps({k: v for k, v in (content | changes).items() if v is not None}))


@pytest.mark.parametrize(
    ("changes", "labels"),
    [
        ({}, ("con", "pro")),
        ({"id2label": None, "label2id": None}, ("LABEL_0", "LABEL_1")),
        ({"id2label": {"1": "a", "0": "b"}, "label2id": {"LABEL_0": 0, "LABEL_1": 1}}, ("b", "a")),
        ({"id2label": None, "label2id": {"a": 1, "b": 0}}, ("b", "a")),
        ({"id2label": {"0": "LABEL_0"}, "label2id": None}, ("LABEL_0", "LABEL_1")),
    ],
)
def test_labels_come_from_the_config(folder, changes, labels):
    edit(folder / "config.json", **changes)
    assert load_classifier(folder).info.labels == labels


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"label2id": {"con": 1, "pro": 0}}, "contradicts itself"),
        ({"label2id": {"CON": 1, "PRO": 0}}, "contradicts itself"),
        ({"id2label": {"0": "a", "1": "a"}, "label2id": None}, "two outputs one name"),
        ({"id2label": {"1": "a", "2": "b"}, "label2id": None}, "from 0"),
        ({"problem_type": "regression"}, "regression head"),
        ({"architectures": ["BertForMaskedLM"]}, "no trained classification head"),
        ({"architectures": ["BertModel"]}, "no trained classification head"),
        ({"architectures": ["BertForTokenClassification"]}, "no trained classification head"),
    ],
)
def test_refused_from_the_config(folder, changes, reason):
    edit(folder / "config.json", **changes)
    with pytest.raises(InputError, match=reason):
        load_classifier(folder)


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [("tokenizer*", "no tokenizer"), ("*.safetensors", "no weights"), ("config.*", "no config")],
)
def test_refused_for_a_missing_file(folder, pattern, reason):
    for path in folder.glob(pattern):
        path.unlink()
    with pytest.raises(InputError, match=reason):
        load_classifier(folder)


def test_a_tokenizer_without_its_vocabulary_is_refused(folder):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="no tokenizer"):
        load_classifier(folder)("a")


def test_a_missing_head_is_found_though_the_config_claims_one(tmp_path):
    folder = save(tiny(task="MaskedLM"), tmp_path)
    edit(folder / "config.json", architectures=["BertForSequenceClassification"])
    with pytest.raises(InputError, match=r"no trained classification head.*classifier\.weight"):
        load_classifier(folder)("a")


def test_cut_off_weights_are_refused(folder):
    os.truncate(folder / "model.safetensors", 5000)
    with pytest.raises(InputError, match="cannot be loaded"):
        load_classifier(folder)("a")


def test_classes_rename_the_outputs(folder):
    edit(folder / "config.json", label2id={"con": 1, "pro": 0})
    model = load_classifier(folder, ModelOptions(labels=("x", "y")))
    assert list(model("a").probabilities) == ["x", "y"]
    with pytest.raises(InputError, match="names 3 labels"):
        load_classifier(folder, ModelOptions(labels=("x", "y", "z")))


def test_half_precision_weights_run_in_fp32(tmp_path):
    model, tokenizer = tiny()
    folder = save((model.bfloat16(), tokenizer), tmp_path)
    expected = plain_probabilities((model.float(), tokenizer), TEXTS[2])
    assert row(load_classifier(folder, FP32)(TEXTS[2])) == pytest.approx(expected, abs=1e-5)


def test_remote_code_runs_only_with_the_flag(folder, tmp_path, monkeypatch):
    modules = str(tmp_path / "modules")
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", modules)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("asked on stdin"))
    (folder / "own.py").write_text(
        "from transformers import BertConfig, BertForSequenceClassification\n"
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(BertConfig):\n    model_type = 'own'\n"
        "class Own(BertForSequenceClassification):\n    config_class = Config\n"
    )
    auto_map = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Own"}
    edit(folder / "config.json", model_type="own", auto_map=auto_map)
    with pytest.raises(InputError, match="--trust-remote-code"):
        load_classifier(folder)("a")
    assert not (tmp_path / "ran").exists()
    assert load_classifier(folder, ModelOptions(trust_remote_code=True))("a").label
    assert (tmp_path / "ran").exists()


def test_the_record_of_a_model_trained_here(folder):
    edit(folder / "robuststance.json", format=1, labels=["a", "b"], shape="target", max_length=6)
    model = load_classifier(folder)
    assert (model.info.labels, model.info.shape) == (("a", "b"), "target")
    assert model("one two three", target="tax").read == (3, 7)
    with pytest.raises(InputError, match="--target-text"):
        model("one two three")
    edit(folder / "robuststance.json", format=2)
    with pytest.raises(InputError, match="Upgrade"):
        load_classifier(folder)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save(tiny("distilbert", "MaskedLM"), tmp_path_factory.mktemp("base"))


def adapter(base, folder, task_type="SEQ_CLS"):
    import peft
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(base, num_labels=3)
    settings = peft.LoraConfig(
        task_type=task_type, r=2, target_modules=["q_lin", "lin2"], init_lora_weights=False
    )
    model = peft.get_peft_model(model, settings).eval()
    model.save_pretrained(folder)
    return model, tiny("distilbert")[1]


def test_an_adapter_is_merged_over_its_base(base, tmp_path):
    pair = adapter(base, tmp_path)
    for source in (tmp_path, pair):
        model = load_classifier(source, FP32)
        assert model.info.labels == ("LABEL_0", "LABEL_1", "LABEL_2")
        for text, prediction in zip(TEXTS, model(TEXTS), strict=True):
            assert row(prediction) == pytest.approx(plain_probabilities(pair, text), abs=1e-4)


def test_a_merged_adapter_takes_the_packed_way(base, tmp_path):
    adapter(base, tmp_path)
    assert load_head_runner(find_checkpoint(str(tmp_path), None, None), FP32, 3).way == "packed"


def test_an_adapter_without_a_head_is_refused(base, tmp_path):
    adapter(base, tmp_path, task_type=None)
    with pytest.raises(InputError, match="no trained classification head"):
        load_classifier(tmp_path)


def test_an_adapter_with_half_a_head_is_refused(base, tmp_path):
    from safetensors.torch import load_file, save_file

    adapter(base, tmp_path)
    weights = tmp_path / "adapter_model.safetensors"
    kept = {k: v.clone() for k, v in load_file(weights).items() if "pre_classifier" not in k}
    save_file(kept, weights)
    with pytest.raises(InputError, match="pre_classifier"):
        load_classifier(tmp_path)("a")


def test_reference_models_by_name(base, tmp_path, monkeypatch):
    adapter(base, tmp_path / "stance-hard")
    record = {"format": 1, "labels": ["against", "favor", "none"], "shape": "target"}
    edit(tmp_path / "stance-hard" / "robuststance.json", **record)
    (tmp_path / "stance-random").mkdir()
    monkeypatch.setattr(reference, "files", lambda package: tmp_path)
    assert list(reference.reference_models()) == ["stance-hard"]
    model = load_classifier("stance-hard")
    assert model.info.name == "stance-hard"
    assert model("It helps.", target="Tax").label in record["labels"]
    assert reference.find_reference("stance-random") is None


@pytest.mark.parametrize(
    ("name", "reason"),
    [("./nowhere/model", "no such folder"), (__file__, r"\.py:NAME"), ("", "no")],
)
def test_a_wrong_name(name, reason):
    with pytest.raises(InputError, match=reason):
        load_classifier(name)


def test_a_device_that_is_not_there(folder):
    with pytest.raises(InputError, match="--device is auto"):
        load_classifier(folder, ModelOptions(device="gpu"))
    with pytest.raises(InputError, match="no such device"):
        load_classifier(folder, ModelOptions(device="cuda:99"))("a")


def test_a_loaded_model_fetches_no_kernels_from_the_hub(folder):
    checkpoint = find_checkpoint(str(folder), None, None)
    assert load_weights(checkpoint, FP32, 2).model.use_kernels is False


def test_copies_are_small_and_share_one_loaded_model(folder, monkeypatch):
    model = load_classifier(folder, ModelOptions(cache=False))
    expected = model(TEXTS)
    description = pickle.dumps(model)
    assert len(description) < 5000
    monkeypatch.setattr("robuststance.classifiers.huggingface.runtime.weights._load_model", None)
    assert pickle.loads(description)(TEXTS) == expected


def test_retraining_into_the_folder_never_serves_old_answers(folder, monkeypatch):
    monkeypatch.setattr(fingerprint, "_SETTLING_SECONDS", -1)
    monkeypatch.setattr(fingerprint, "_WORTH_REMEMBERING_BYTES", 0)
    weights = folder / "model.safetensors"
    before, status = load_classifier(folder, FP32)("Good."), weights.stat()
    pair = tiny(seed=1, id2label={0: "con", 1: "pro"})
    weights.write_bytes((save(pair, folder.parent / "new") / weights.name).read_bytes())
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (weights.stat().st_size, weights.stat().st_ino) == (status.st_size, status.st_ino)
    after = load_classifier(folder, FP32)("Good.")
    assert row(after) == pytest.approx(plain_probabilities(pair, "Good."), abs=1e-4)
    assert row(after) != pytest.approx(row(before), abs=1e-3)


def test_weights_that_change_before_they_load_are_not_cached_as_the_old_ones(folder):
    edit(folder / "config.json", note="not loaded by another test")
    model = load_classifier(folder)
    save(tiny(seed=1), folder)
    with pytest.raises(InputError, match="changed after"):
        model("a")


def test_unchanged_weights_are_hashed_once(folder, original, monkeypatch):
    monkeypatch.setattr(fingerprint, "_SETTLING_SECONDS", -1)
    monkeypatch.setattr(fingerprint, "_WORTH_REMEMBERING_BYTES", 0)
    first = fingerprint.folder_fingerprint(folder, Store())
    assert first == fingerprint.folder_fingerprint(original, None)
    monkeypatch.setattr(fingerprint, "_known", {})
    monkeypatch.setattr("hashlib.file_digest", None)
    assert fingerprint.folder_fingerprint(folder, Store()) == first


def test_a_repeated_run_needs_neither_torch_nor_the_hub(folder):
    names = [str(folder), SST2_MODEL]
    expected = [load_classifier(name)("Good.").label for name in names]
    script = (
        "import sys; from robuststance.classifiers import load_classifier as load\n"
        "print(*[load(name)('Good.').label for name in sys.argv[1:]])\n"
        "assert not {'torch', 'transformers', 'numpy'} & set(sys.modules)"
    )
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", script, *names]
        done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (expected, "")


def test_a_hub_model_loads_from_the_hubs_cache_when_offline(monkeypatch):
    online = load_classifier(SST2_MODEL, ModelOptions(cache=False))
    expected = online("Good.")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    offline = load_classifier(SST2_MODEL, ModelOptions(cache=False))
    assert (offline.info, offline("Good.")) == (online.info, expected)
    with pytest.raises(InputError, match="cannot be fetched"):
        load_classifier("nobody/nothing")
