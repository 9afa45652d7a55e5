"""Classifiers of every kind behind one interface."""

from __future__ import annotations

from typing import cast

from robuststance.classifiers.model import Model
from robuststance.classifiers.options import ModelOptions
from robuststance.core import Classifier, ModelInfo

__all__ = ["Model", "ModelOptions", "as_model", "load_classifier"]


def load_classifier(model: object, options: ModelOptions = ModelOptions()) -> Classifier:  # noqa: B008
    """Describes a classifier without loading its weights, and refuses one that cannot work.

    `model` is a folder, a hub id, a reference model's name, `FILE.py:NAME`, an endpoint's model,
    a pipeline, a (model, tokenizer) pair, an estimator, a function, or a classifier that this
    returned before, whose options then hold unless `options` sets them.
    """
    if not isinstance(model, Model) and isinstance(getattr(model, "info", None), ModelInfo):
        return cast(Classifier, model)
    return as_model(model, options)


def as_model(model: object, options: ModelOptions) -> Model:
    if not isinstance(model, Model):
        return Model(model, options)
    merged = model.options.overridden_by(options)
    return model if merged == model.options else Model(model.source, merged)
