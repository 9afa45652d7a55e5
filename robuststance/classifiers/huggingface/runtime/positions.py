"""DeBERTa's attention over relative positions, with less work for the same logits."""

from __future__ import annotations

from typing import Any


def narrow_positions(model: Any) -> None:
    """Each layer scores all 512 distances between tokens; a short batch needs only its own."""
    if model.config.model_type != "deberta-v2":
        return
    for module in model.modules():
        if hasattr(module, "pos_ebd_size") and _narrow not in module._forward_pre_hooks.values():
            module.register_forward_pre_hook(_narrow, with_kwargs=True)


def _narrow(attention: Any, arguments: Any, keywords: dict[str, Any]) -> tuple[Any, Any]:
    embeddings = keywords.get("rel_embeddings")
    if embeddings is not None:
        middle = len(embeddings) // 2
        attention.pos_ebd_size = span = min(arguments[0].shape[1], middle)
        keywords["rel_embeddings"] = embeddings[middle - span : middle + span]
    return arguments, keywords
