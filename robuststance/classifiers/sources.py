"""Tells from what the user gave which kind of classifier it is."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from robuststance.classifiers.checkpoint import find_checkpoint
from robuststance.classifiers.function import FunctionSubject
from robuststance.classifiers.huggingface import HeadSubject
from robuststance.classifiers.in_memory import InMemory
from robuststance.classifiers.local import Origin
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.reference import find_reference
from robuststance.classifiers.store import Store
from robuststance.classifiers.subject import Subject
from robuststance.core import InputError
from robuststance.loading import is_reference, load_object


def python_reference(source: object, options: ModelOptions) -> str | None:
    """`FILE.py:NAME` or `module:NAME` as any working folder can read it, if `source` is one."""
    # An endpoint's model may well be called `llama3:latest`.
    if options.endpoint is not None or not isinstance(source, str) or not is_reference(source):
        return None
    where, _, name = source.rpartition(":")
    return f"{Path(where).resolve()}:{name}" if where.endswith(".py") else source


def make_subject(source: object, options: ModelOptions, store: Store | None) -> Subject:
    if isinstance(source, os.PathLike):
        source = os.fspath(source)
    if options.endpoint is not None:
        from robuststance.classifiers.endpoint import EndpointSubject

        if not isinstance(source, str):
            raise InputError("With --endpoint, the model is the name that the server knows it by.")
        return EndpointSubject(source, options.endpoint, options)
    if not isinstance(source, str):
        return _from_object(source, None, options)
    if is_reference(source):
        return _from_object(load_object(source), source, options)
    return _local(find_checkpoint(source, find_reference(source), store), options)


def _from_object(thing: Any, name: str | None, options: ModelOptions) -> Subject:
    if isinstance(thing, tuple | list) and len(thing) == 2 and hasattr(thing[0], "config"):
        return _local(InMemory(thing[0], thing[1], name), options)
    if any(kind.__module__ == "transformers.pipelines.base" for kind in type(thing).__mro__):
        return _local(InMemory(thing.model, thing.tokenizer, name), options)
    if hasattr(thing, "config") and hasattr(thing, "save_pretrained"):
        raise InputError("A transformers model needs its tokenizer: give (model, tokenizer).")
    if (options.zero_shot, options.prompt) != (None, None):
        raise InputError("--zero-shot and --prompt need a Hugging Face model, not a function.")
    return FunctionSubject(thing, name, options.labels)


def _local(origin: Origin, options: ModelOptions) -> Subject:
    if options.zero_shot is not None:
        from robuststance.classifiers.zero_shot import ZeroShotSubject

        return ZeroShotSubject(origin, options.zero_shot, options)
    if options.prompt is not None:
        from robuststance.classifiers.prompt import PromptSubject

        return PromptSubject(origin, options.prompt, options)
    return HeadSubject(origin, options)
