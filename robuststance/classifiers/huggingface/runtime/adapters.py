"""Puts a saved PEFT adapter on its base model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from robuststance.classifiers.huggingface.head import no_head
from robuststance.classifiers.huggingface.location import Location
from robuststance.core import InputError


def with_adapter(base: Any, adapter: Location) -> tuple[Any, set[str]]:
    """The model, merged if it can be, and the names of the weights that the adapter replaces."""
    import peft

    config_file = adapter.file("adapter_config.json")
    assert config_file is not None
    settings = peft.PeftConfig.from_pretrained(str(config_file.parent))
    saved = peft.load_peft_weights(str(config_file.parent), device="cpu")
    supplied = {key.removeprefix("base_model.model.").removeprefix("base_model.") for key in saved}
    supplied = {key.replace(".base_layer.", ".") for key in supplied}
    _fit_vocabulary(base, saved)
    output = base.get_output_embeddings()
    is_tied = output is not None and output.weight is base.get_input_embeddings().weight
    model = peft.get_peft_model(base, settings)
    try:
        result = peft.set_peft_model_state_dict(model, dict(saved))
    except KeyError as error:
        raise no_head(adapter.path, f"the adapter lacks {error}") from error
    unfilled = [key for key in result.missing_keys if ".default" in key]
    # PEFT puts a learnt prompt in place by itself, after it has reported on the rest.
    if stray := [key for key in (*result.unexpected_keys, *unfilled) if "prompt_e" not in key]:
        raise InputError(f"The adapter {adapter.path} does not fit its base model at {stray[0]}.")
    # Merging into a tensor that two layers share would change both.
    ends = base.get_input_embeddings(), base.get_output_embeddings()
    if settings.is_prompt_learning or (is_tied and any(hasattr(end, "base_layer") for end in ends)):
        return model, supplied
    return model.merge_and_unload(), supplied


def _fit_vocabulary(base: Any, saved: Mapping[str, Any]) -> None:
    """An adapter that was trained with added tokens holds a table of their number."""
    table = base.get_input_embeddings()
    name = next(name for name, module in base.named_modules() if module is table)
    for key, weight in saved.items():
        is_table = key.replace(".base_layer.", ".").endswith(f"{name}.weight")
        if is_table and len(weight) != len(table.weight):
            base.resize_token_embeddings(len(weight), mean_resizing=False)
            return
