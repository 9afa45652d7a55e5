"""Finds an ONNX file, and tells from its inputs which kind it is."""

from __future__ import annotations

import logging
from importlib.util import find_spec
from pathlib import Path

from robuststance.classifiers.huggingface.checkpoint import refuse_pointers
from robuststance.classifiers.subject import Source, Subject
from robuststance.core import InputError

logger = logging.getLogger("robuststance")

_TORCH_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin")


def open_onnx(source: Source) -> Subject | None:
    path = _file_of(source.given) if isinstance(source.given, str) else None
    if path is None:
        return None
    if not path.is_file():
        raise InputError(f"{source.given}: no such file.")
    refuse_pointers([path])
    if find_spec("onnxruntime") is None or find_spec("onnx") is None:
        raise InputError(f"{source.given} needs an extra: pip install 'robuststance[onnx]'.")
    if (source.options.zero_shot, source.options.prompt) != (None, None):
        raise InputError("--zero-shot and --prompt need a Hugging Face model, not an ONNX file.")
    from robuststance.classifiers.onnx.graph import Graph
    from robuststance.classifiers.onnx.strings import StringGraphSubject
    from robuststance.classifiers.onnx.tokens import TokenGraphSubject

    graph = Graph(path, source.options.device, source.store)
    takes_strings = all(one.type == "tensor(string)" for one in graph.session.get_inputs())
    return (StringGraphSubject if takes_strings else TokenGraphSubject)(graph, source)


def _file_of(given: str) -> Path | None:
    """A folder that also has weights for transformers is left to it."""
    path = Path(given).expanduser()
    if not (given and path.is_dir()):
        return path if path.suffix.lower() == ".onnx" else None
    files = sorted(path.glob("*.onnx")) or sorted(path.glob("onnx/*.onnx"))
    if not files or any(any(path.glob(pattern)) for pattern in _TORCH_WEIGHTS):
        return None
    if len(files) == 1:
        return files[0]
    usual = files[0].with_name("model.onnx")
    others = ", ".join(str(file) for file in files if file != usual)
    if usual not in files:
        raise InputError(f"{given} holds several ONNX files. Name one: {others}.")
    logger.info("Testing %s. To test another, name it: %s.", usual, others)
    return usual
