"""A graph that takes the texts themselves, such as a scikit-learn pipeline from skl2onnx."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from robuststance.classifiers.estimators import scores_of
from robuststance.classifiers.function import FunctionSubject
from robuststance.classifiers.onnx.graph import Graph
from robuststance.classifiers.subject import Source, encodable, fields_of
from robuststance.core import InputError, ModelInput, Shape

_CLASS_LISTS = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")


class StringGraphSubject(FunctionSubject):
    def __init__(self, graph: Graph, source: Source) -> None:
        inputs = graph.session.get_inputs()
        if len(inputs) > 2:
            raise InputError(f"{source.given} has {len(inputs)} inputs, not a text or a pair.")
        options = source.options
        if isinstance(rows := (inputs[0].shape or [1])[0], int):
            if rows != 1:
                raise InputError(
                    f"{source.given} takes {rows} texts at a time. Export it for any number."
                )
            options = replace(options, batch_size=1)
        self._classes = _classes(graph)
        super().__init__(graph, source.given, options, self._classes, **graph.settings)
        shape: Shape | None = "text" if len(inputs) == 1 else None
        self.info = replace(self.info, fingerprint=graph.fingerprint, shape=shape)
        self._gives_margins: bool | None = None

    def answer(self, inputs: list[ModelInput]) -> tuple[Any, Any]:
        session = self.model.session
        columns = zip(*map(fields_of, inputs), strict=True)
        feed = {
            one.name: np.array([*map(encodable, column)], dtype=object).reshape(
                [-1, 1][: len(one.shape)]
            )
            for one, column in zip(session.get_inputs(), columns, strict=True)
        }
        labels = scores = None
        for output in reversed(session.run(None, feed)):
            if isinstance(output, list) or output.dtype.kind == "f":
                scores = output
            else:
                labels = output.reshape(-1) if output.size == len(inputs) else output
        if labels is None or scores is None:
            return scores if labels is None else labels, None
        if isinstance(scores, list):  # A {label: score} for each text.
            rows = [{str(key): score for key, score in row.items()} for row in scores]
            scores = np.array([[row[key] for key in self._classes or rows[0]] for row in rows])
        return labels, self._probabilities(scores) if self.info.labels else None

    def _probabilities(self, scores: Any) -> Any:
        """A support vector machine gives its margins under the same name."""
        if self.info.multi_label:
            are_margins = (scores < 0).any() or (scores > 1.001).any()
        else:
            are_margins = (scores < -1e-3).any() or not np.allclose(
                scores.sum(axis=-1), 1, atol=1e-3
            )
        self._gives_margins = self._gives_margins or bool(are_margins)
        return scores_of(scores, self.info.multi_label) if self._gives_margins else scores


def _classes(graph: Graph) -> tuple[str, ...] | None:
    """In the order of the scores. skl2onnx keeps them in a classifier's node, or in a constant."""
    content = onnx.load(graph.path, load_external_data=False).graph
    for tensor in content.initializer:
        if tensor.name == "classes":
            return tuple(map(str, onnx.numpy_helper.to_array(tensor).reshape(-1).tolist()))
    lists = [one for node in content.node for one in node.attribute if one.name in _CLASS_LISTS]
    if not lists:
        return None
    return tuple(name.decode() for name in lists[-1].strings) or tuple(map(str, lists[-1].ints))
