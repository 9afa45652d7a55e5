"""How a classifier is loaded and asked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from robuststance.core import InputError

Precision = Literal["auto", "fp32", "bf16"]

_LEAST = {"max_length": 4, "concurrency": 1, "retries": 0, "max_requests": 0}


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each field is a command-line flag; `labels` is `--classes` and `cache` is `--no-cache`."""

    labels: tuple[str, ...] | None = None
    """The names of the model's outputs in order, or the answers that a template chooses from."""
    precision: Precision = "auto"
    device: str = "auto"
    trust_remote_code: bool = False
    max_length: int | None = None
    cache: bool = True
    cache_key: str | None = None
    zero_shot: str | None = None
    """The hypothesis for an NLI model, with `{label}` and perhaps `{target}`."""
    prompt: str | None = None
    """The question for a language model, with `{text}`."""
    endpoint: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    request_body: Mapping[str, object] | None = None
    """Added to each request; None takes a field out."""
    concurrency: int = 4
    timeout: float = 60
    retries: int = 5
    max_requests: int | None = None

    def __post_init__(self) -> None:
        if self.labels is not None:
            object.__setattr__(self, "labels", _checked_labels(self.labels))
        if self.precision not in get_args(Precision):
            raise InputError(f"--precision is auto, fp32 or bf16, not '{self.precision}'.")
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and value < least:
                raise InputError(f"--{name.replace('_', '-')} must be at least {least}.")
        if not 0 < self.timeout < float("inf"):
            raise InputError("--timeout must be a number of seconds above 0.")
        if self.cache_key is not None and not self.cache_key.strip():
            raise InputError("--cache-key is empty. Give a name that changes with the model.")
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            # Not repeated, in case it is the key.
            raise InputError("--api-key-env is a variable's name in capitals, not the key itself.")
        if self.zero_shot is not None and (self.prompt, self.endpoint) != (None, None):
            raise InputError("--zero-shot goes with neither --prompt nor --endpoint.")

    def with_default_labels(self, labels: Iterable[str]) -> ModelOptions:
        """Gives these answers to a zero-shot or language model that has none to choose from."""
        has_template = (self.zero_shot, self.prompt, self.endpoint) != (None, None, None)
        return replace(self, labels=tuple(labels)) if has_template and not self.labels else self

    def overridden_by(self, other: ModelOptions) -> ModelOptions:
        """These options, with those that `other` sets away from their defaults."""
        changes: dict[str, Any] = {
            field.name: value
            for field in fields(other)
            if (value := getattr(other, field.name)) != field.default
        }
        return replace(self, **changes)


def label_name(value: object) -> str:
    """A label as data files spell it: `1`, not `1.0`."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _checked_labels(given: Any) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else given
    labels = tuple(label_name(part).strip() for part in parts)
    if len(labels) < 2 or not all(labels) or len(set(labels)) < len(labels):
        raise InputError(f"--classes needs two or more different names, not {list(labels)}.")
    return labels
