"""A model and tokenizer that the user has already loaded."""

from __future__ import annotations

from typing import Any

from robuststance.core import InputError


class InMemory:
    """Describes itself as a `Checkpoint` does. It has no fingerprint: its weights may change."""

    fingerprint = None
    adapter_shapes = None

    def __init__(self, model: Any, tokenizer: Any, name: str | None) -> None:
        if not hasattr(tokenizer, "convert_tokens_to_ids"):
            raise InputError("The model has no tokenizer: give (model, tokenizer).")
        self.model = model
        self.tokenizer = tokenizer
        self.name: str = name or model.config.name_or_path or type(model).__name__
        self.record: dict[str, Any] = {}
        inner = model.get_base_model() if hasattr(model, "get_base_model") else model
        self.config = {**model.config.to_dict(), "architectures": [type(inner).__name__]}
