"""Loads a model and its tokenizer, and refuses what transformers would make up in silence."""

from __future__ import annotations

import copy
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import torch
import transformers

from robuststance.classifiers.huggingface.checkpoint import Checkpoint, InMemory, Origin
from robuststance.classifiers.huggingface.encoding import shortest_limit
from robuststance.classifiers.huggingface.head import no_head
from robuststance.classifiers.huggingface.location import Location
from robuststance.classifiers.huggingface.runtime.adapters import with_adapter
from robuststance.classifiers.options import ModelOptions
from robuststance.core import InputError, RobustStanceError

logger = logging.getLogger("robuststance")

# What pretraining, a loss or an older transformers leaves in a checkpoint, and no prediction reads.
_LEFT_OVER = re.compile(
    r"(^|\.)(pooler|cls|lm_head|lm_loss|(lm_|mask_|discriminator_)?predictions|vocab_\w+"
    r"|sop_classifier|loss\w*|criterion|class_weights?|pos_weight|position_ids|token_type_ids"
    r"|position_embeddings|inv_freq|(attn|attention)\.bias|masked_bias|causal_mask"
    r"|version|_weight|_float_tensor|final_logits_bias)(\.|$)"
)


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
        model = _private_copy(origin.model, device if chosen else None)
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
    if device.type == "cuda":
        # cuDNN's attention compiles a kernel for each new length, and batches have many.
        torch.backends.cuda.enable_cudnn_sdp(False)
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
    # Missing weights are drawn at random, which must not move the caller's random stream.
    with loading(checkpoint.name), torch.random.fork_rng(devices=[]):
        config = pretrained(transformers.AutoConfig, _config_home(checkpoint), trust)
        tokenizer = load_tokenizer(checkpoint, config, trust)
        model = _load_model(checkpoint, config, outputs, trust)
    if not checkpoint.is_unchanged():
        raise InputError(
            f"The files of {checkpoint.name} changed after it was opened. Load it again."
        )
    return model.to(device).eval(), tokenizer


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quiet, and turns whatever a file's reader raises into an `InputError`."""
    try:
        with quietly():
            yield
    except RobustStanceError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} runs code of its own. Read that code, then give --trust-remote-code."
            ) from error
        raise InputError(f"{name} cannot be loaded: {type(error).__name__}: {error}") from error


def pretrained(loader: Any, location: Location, trust: bool, **settings: Any) -> Any:
    return loader.from_pretrained(
        location.path,
        revision=location.commit,
        local_files_only=location.offline,
        trust_remote_code=trust,
        **settings,
    )


def pretrained_network(
    loader: Any, location: Location, trust: bool, **settings: Any
) -> tuple[Any, dict[str, Any]]:
    """In fp32, with the report of which weights did not fit."""
    # By default transformers fetches compiled kernels from the hub once a model is on a GPU.
    settings |= {"use_kernels": False, "dtype": torch.float32, "output_loading_info": True}
    model, report = pretrained(loader, location, trust, **settings)
    return model, report


def untrained_weights(report: dict[str, Any]) -> set[str]:
    return {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}


def load_tokenizer(checkpoint: Checkpoint, config: Any, trust: bool) -> Any:
    expected = getattr(config.get_text_config(), "vocab_size", 0)
    return fitting_tokenizer(checkpoint.name, checkpoint.tokenizer, expected, trust)


def fitting_tokenizer(name: str, home: Location, expected: int, trust: bool) -> Any:
    tokenizer = pretrained(transformers.AutoTokenizer, home, trust)
    # Embedding tables are rounded up, but never to twice the size.
    if len(tokenizer) < expected / 2:
        raise InputError(
            f"{name} has no tokenizer that fits it: {len(tokenizer)} tokens, where the "
            f"model has {expected}. Save the model's own there with tokenizer.save_pretrained."
        )
    return tokenizer


def _config_home(checkpoint: Checkpoint) -> Location:
    """An adapter's own config names its labels, and so describes its network too."""
    adapter = checkpoint.adapter
    is_own = adapter and adapter.file("config.json") and "model_type" in checkpoint.config
    return adapter if adapter and is_own else checkpoint.base


def _load_model(checkpoint: Checkpoint, config: Any, outputs: int | None, trust: bool) -> Any:
    if outputs is not None:
        loader = transformers.AutoModelForSequenceClassification
        config.num_labels = outputs
    elif config.is_encoder_decoder:
        loader = transformers.AutoModelForSeq2SeqLM
    else:
        loader = transformers.AutoModelForCausalLM
    model, report = pretrained_network(
        loader, checkpoint.base, trust, config=config, ignore_mismatched_sizes=True
    )
    if not trust:
        _refuse_stock_class(checkpoint.name, config, loader, model)
    untrained = untrained_weights(report)
    if checkpoint.adapter is not None:
        model, supplied = with_adapter(model, checkpoint.adapter)
        untrained -= supplied
    if untrained:
        evidence = f"no fitting weights for {', '.join(sorted(untrained)[:4])}"
        if outputs is None:
            raise InputError(f"{checkpoint.name} is no trained language model: it has {evidence}.")
        raise no_head(checkpoint.name, evidence)
    unused = sorted(key for key in report["unexpected_keys"] if not _LEFT_OVER.search(key))
    if unused and outputs is not None and checkpoint.adapter is None:
        raise InputError(
            f"{checkpoint.name} has weights that {type(model).__name__} would leave out "
            f"({', '.join(unused[:4])}), so its answers would not be the trained model's. Load it "
            "with its own class in a Python file, and name (model, tokenizer) as FILE.py:NAME."
        )
    return model


def _refuse_stock_class(name: str, config: Any, loader: Any, model: Any) -> None:
    """Without trust, transformers takes its own class for a model that brings another."""
    own = (getattr(config, "auto_map", None) or {}).get(loader.__name__)
    if not own:
        return
    if own.rpartition(".")[2] != type(model).__name__:
        raise InputError(
            f"{name} is a {own}, which is code of its own. Read that code, then give "
            "--trust-remote-code."
        )
    # Models keep their code on the hub after transformers has taken it in.
    logger.warning(
        "%s has code of its own for %s. transformers' class of that name is used, unless you give "
        "--trust-remote-code.",
        name,
        type(model).__name__,
    )


def _private_copy(model: Any, device: torch.device | None) -> Any:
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


def position_limit(model: Any) -> int:
    """The most tokens that the model can read, or 0 if it has no such limit."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
    for name, module in model.named_modules():
        padded = getattr(module, "padding_idx", None) is not None
        if padded and name.endswith("position_embeddings"):
            # RoBERTa and its kin count positions from after the padding index.
            positions = module.weight.shape[0] - module.padding_idx - 1
    if positions > 0 and getattr(model, "peft_config", None):
        # Prompt tuning puts virtual tokens before the text.
        positions -= max(getattr(c, "num_virtual_tokens", 0) for c in model.peft_config.values())
    return max(int(positions), 0)


def _max_length(origin: Origin, given: int | None, model: Any, tokenizer: Any) -> int:
    positions = position_limit(model)
    if asked := given or origin.max_length:
        is_relative = getattr(model.config, "position_biased_input", True) is False
        if 0 < positions < asked and not is_relative:
            raise InputError(f"{origin.name} reads at most {positions} tokens: lower --max-length.")
        return int(asked)
    return shortest_limit(positions, tokenizer.model_max_length)
