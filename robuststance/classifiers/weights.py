"""Loads a model and its tokenizer, and refuses what transformers would make up in silence."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import torch
import transformers

from robuststance.classifiers.checkpoint import Checkpoint
from robuststance.classifiers.head import no_head
from robuststance.classifiers.in_memory import InMemory
from robuststance.classifiers.local import Origin
from robuststance.classifiers.location import Location
from robuststance.classifiers.options import ModelOptions
from robuststance.core import InputError, RobustStanceError

_FALLBACK_LENGTH = 512
_UNSET_LENGTH = 10_000_000


class Loaded(NamedTuple):
    """The model is in fp32 and evaluation mode; neither it nor the tokenizer is the user's own."""

    model: Any
    tokenizer: Any
    device: torch.device
    max_length: int


def load_weights(origin: Origin, options: ModelOptions, outputs: int | None) -> Loaded:
    """With a classification head of so many outputs, or for None as a language model."""
    if isinstance(origin, InMemory):
        chosen = options.device != "auto"
        device = pick_device(options.device) if chosen else origin.model.device
        model = _twin(origin.model, device if chosen else None)
        tokenizer = copy.deepcopy(origin.tokenizer)
    else:
        device = pick_device(options.device)
        model, tokenizer = _from_files(origin, outputs, device, options.trust_remote_code)
    length = _max_length(origin, options.max_length, model, tokenizer)
    return Loaded(model, tokenizer, device, length)


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = next(
            (kind for kind in ("cuda", "mps") if getattr(torch, kind).is_available()), "cpu"
        )
    device = torch.device(name)
    backend = getattr(torch, device.type)
    if not backend.is_available() or (device.index or 0) >= backend.device_count():
        raise InputError(f"--device {name}: torch finds no such device here.")
    return device


@contextmanager
def quietly() -> Iterator[None]:
    """What transformers logs while loading is either refused here, with the fix, or harmless."""
    logs = transformers.utils.logging
    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs._tqdm_active = False  # Its own switch would also hide the progress of downloads.
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logs.set_verbosity(verbosity)
        logs._tqdm_active = bars


# Two, for a subject and a judge. Copies of one description, as a worker gets, share one model.
@lru_cache(maxsize=2)
def _from_files(
    checkpoint: Checkpoint, outputs: int | None, device: torch.device, trust: bool
) -> tuple[Any, Any]:
    name = checkpoint.name
    try:
        # Missing weights are drawn at random, which must not move the caller's random stream.
        with quietly(), torch.random.fork_rng(devices=[]):
            config = _pretrained(transformers.AutoConfig, checkpoint.base, trust)
            tokenizer = _pretrained(transformers.AutoTokenizer, checkpoint.tokenizer, trust)
            _check_vocabulary(name, tokenizer, config)
            model = _load_model(checkpoint, config, outputs, trust)
    except RobustStanceError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} runs code of its own. Read that code, then give --trust-remote-code."
            ) from error
        raise InputError(f"{name} cannot be loaded: {type(error).__name__}: {error}") from error
    if not checkpoint.is_unchanged():
        raise InputError(f"The files of {name} changed after it was opened. Load it again.")
    return model.to(device).eval(), tokenizer


def _pretrained(loader: Any, location: Location, trust: bool, **settings: Any) -> Any:
    return loader.from_pretrained(
        location.path,
        revision=location.commit,
        local_files_only=location.offline,
        trust_remote_code=trust,
        **settings,
    )


def _check_vocabulary(name: str, tokenizer: Any, config: Any) -> None:
    expected = getattr(config.get_text_config(), "vocab_size", 0)
    # Embedding tables are rounded up, but never to twice the size.
    if len(tokenizer) < expected / 2:
        raise InputError(
            f"{name} has no tokenizer that fits it: {len(tokenizer)} tokens, where the model has "
            f"{expected}. Save the model's own there with tokenizer.save_pretrained."
        )


def _load_model(checkpoint: Checkpoint, config: Any, outputs: int | None, trust: bool) -> Any:
    if outputs is not None:
        loader = transformers.AutoModelForSequenceClassification
        config.num_labels = outputs
    elif config.is_encoder_decoder:
        loader = transformers.AutoModelForSeq2SeqLM
    else:
        loader = transformers.AutoModelForCausalLM
    model, report = _pretrained(
        loader,
        checkpoint.base,
        trust,
        config=config,
        dtype=torch.float32,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    untrained = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if checkpoint.adapter is not None:
        model, supplied = _with_adapter(model, checkpoint.adapter)
        untrained -= supplied
    if untrained:
        evidence = f"no fitting weights for {', '.join(sorted(untrained)[:4])}"
        if outputs is None:
            raise InputError(f"{checkpoint.name} is no trained language model: it has {evidence}.")
        raise no_head(checkpoint.name, evidence)
    return model


def _with_adapter(base: Any, adapter: Location) -> tuple[Any, set[str]]:
    """The merged model, and the names of the base's weights that the adapter replaces."""
    import peft

    config_file = adapter.file("adapter_config.json")
    assert config_file is not None
    settings = peft.PeftConfig.from_pretrained(str(config_file.parent))
    saved = peft.load_peft_weights(str(config_file.parent), device="cpu")
    model = peft.get_peft_model(base, settings)
    try:
        result = peft.set_peft_model_state_dict(model, dict(saved))
    except KeyError as error:
        raise no_head(adapter.path, f"the adapter lacks {error}") from error
    unfilled = [key for key in result.missing_keys if ".default" in key]
    if stray := [*result.unexpected_keys, *unfilled]:
        raise InputError(f"The adapter {adapter.path} does not fit its base model at {stray[0]}.")
    supplied = {key.removeprefix("base_model.model.").removeprefix("base_model.") for key in saved}
    return (model if settings.is_prompt_learning else model.merge_and_unload()), supplied


def _twin(model: Any, device: torch.device | None) -> Any:
    """New modules and a new config around the same fp32 tensors, so that the user's stay as is."""
    quantised = getattr(model, "is_quantized", False)
    shared: dict[int, Any] = {}
    for tensor in (*model.parameters(), *model.buffers()):
        if quantised:
            shared[id(tensor)] = tensor
            continue
        data = tensor.detach().to(device, torch.float32 if tensor.is_floating_point() else None)
        is_parameter = isinstance(tensor, torch.nn.Parameter)
        shared[id(tensor)] = torch.nn.Parameter(data, requires_grad=False) if is_parameter else data
    return copy.deepcopy(model, shared).eval()


def _max_length(origin: Origin, given: int | None, model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    for name, module in model.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            # RoBERTa and its kin count positions from after the padding index.
            positions = module.weight.shape[0] - module.padding_idx - 1
    if asked := given or origin.record.get("max_length"):
        if 0 < positions < asked:
            raise InputError(f"{origin.name} reads at most {positions} tokens: lower --max-length.")
        return int(asked)
    limits = [n for n in (positions, tokenizer.model_max_length) if 0 < n < _UNSET_LENGTH]
    return int(min(limits, default=_FALLBACK_LENGTH))
