"""Transformers exported to ONNX give the answers of the models that they came from."""

import pickle
import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from tiny_models import TEXTS, row, tiny

from robuststance import InputError, load_model

NAMES = ["input_ids", "attention_mask", "token_type_ids"]
PAIRS = [("Taxes", text) for text in TEXTS]
LONG = "Words go on and on. " * 50

pytestmark = pytest.mark.filterwarnings("ignore")


def export(pair, folder, shape=None, finish=lambda logits: logits, output="logits"):
    """As Optimum does: the graph, with the config and tokenizer beside it."""
    model, tokenizer = pair

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, *tensors):
            return finish(self.model(**dict(zip(NAMES, tensors, strict=True))).logits)

    example = torch.ones(shape or (2, 8), dtype=torch.int32 if shape else torch.long)
    example[0, -1] = 0
    axes = {**{name: {0: "batch", 1: "tokens"} for name in NAMES}, output: {0: "batch"}}
    torch.onnx.export(
        Logits().eval(),
        tuple(example.clone() for _ in NAMES),
        folder / "model.onnx",
        input_names=NAMES,
        output_names=[output],
        dynamic_axes=None if shape else axes,
        dynamo=False,
    )
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def pair():
    return tiny(id2label={0: "a", 1: "b", 2: "c"}, tokenizer={"model_input_names": NAMES})


@pytest.fixture(scope="module")
def exported(pair, tmp_path_factory):
    return export(pair, tmp_path_factory.mktemp("onnx"))


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "model")


def assert_same(model, pair, inputs, **options):
    expected = load_model(pair, precision="fp32", **options)(inputs)
    for ours, theirs in zip(model(inputs), expected, strict=True):
        assert (ours.label, ours.read) == (theirs.label, theirs.read)
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-3)


def test_an_export_answers_as_its_model(pair, folder):
    model = load_model(folder, cache=False)
    assert_same(model, pair, [*TEXTS, LONG, "", *PAIRS])
    assert_same(pickle.loads(pickle.dumps(model)), pair, TEXTS)
    assert_same(load_model(folder / "model.onnx", multi_label=True), pair, TEXTS, multi_label=True)


def test_the_graph_may_lie_in_a_folder_of_its_own(pair, folder):
    (folder / "onnx").mkdir()
    (folder / "model.onnx").rename(folder / "onnx" / "model.onnx")
    assert load_model(folder).info.settings["kind"] == "onnx"
    pair[0].save_pretrained(folder)
    assert load_model(folder).info.settings["kind"] == "huggingface"
    assert_same(load_model(folder / "onnx" / "model.onnx"), pair, TEXTS)


def test_fixed_shapes_and_an_output_of_probabilities(pair, tmp_path):
    export(pair, tmp_path, (2, 12), lambda logits: logits.softmax(1), "output")
    assert_same(load_model(tmp_path), pair, TEXTS, max_length=12)


def test_a_quantised_graph_answers_each_text_as_it_does_alone(pair, folder):
    from onnxruntime.quantization import quantize_dynamic

    small = folder / "model_quantized.onnx"
    quantize_dynamic(folder / "model.onnx", small)
    session = onnxruntime.InferenceSession(small)
    for text, prediction in zip(TEXTS, load_model(small)(TEXTS), strict=True):
        (logits,) = session.run(None, dict(pair[1]([text], return_tensors="np")))
        assert row(prediction) == pytest.approx(np.exp(logits[0]) / np.exp(logits).sum(), abs=1e-5)
    assert load_model(folder).info.fingerprint != load_model(small).info.fingerprint
    (folder / "model.onnx").rename(folder / "whole.onnx")
    with pytest.raises(InputError, match="several ONNX files"):
        load_model(folder)


def test_what_is_missing_is_named(folder):
    (folder / "config.json").unlink()
    assert load_model(folder, labels="x,y,z")("Good.").label in "xyz"
    graph = onnx.load(folder / "model.onnx")
    graph.graph.node[-1].output[0] = graph.graph.output[0].name = "sentence_embedding"
    onnx.save(graph, folder / "encoder.onnx")
    with pytest.raises(InputError, match="no score for each label"):
        load_model(folder / "encoder.onnx")
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="no tokenizer beside it"):
        load_model(folder)
