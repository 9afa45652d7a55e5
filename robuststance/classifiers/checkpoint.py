"""What a model's files say about it, in a folder or on the hub, read without torch."""

from __future__ import annotations

import difflib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robuststance.classifiers.fingerprint import digest_of, folder_fingerprint
from robuststance.classifiers.reference import reference_models
from robuststance.classifiers.store import Store
from robuststance.core import InputError

RECORD_FORMAT = 1
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_VOCABULARIES = ("tokenizer*.json", "vocab*", "*.model", "*.spm", "*.tiktoken", "tekken.json")
_MAX_HEADER_BYTES = 100_000_000


@dataclass(frozen=True)
class Location:
    """A folder, or a hub repository at one commit."""

    path: str
    commit: str | None = None

    def file(self, name: str) -> Path | None:
        if self.commit is not None:
            return _hub_file(self.path, name, self.commit)
        path = Path(self.path, name)
        return path if path.is_file() else None

    def json(self, name: str) -> dict[str, Any] | None:
        path = self.file(name)
        if path is None:
            return None
        try:
            content = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read as JSON: {error}.") from error
        if not isinstance(content, dict):
            raise InputError(f"{path} must hold a JSON object.")
        return content

    def holds(self, *patterns: str) -> bool:
        """For folders alone."""
        return any(any(Path(self.path).glob(pattern)) for pattern in patterns)

    def has_tokenizer(self) -> bool:
        if self.commit is None:
            return self.holds(*_VOCABULARIES)
        return any(map(self.file, ("tokenizer_config.json", "tokenizer.json")))

    def fingerprint(self, store: Store | None) -> str:
        try:
            return self.commit or folder_fingerprint(Path(self.path), store)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


@dataclass(frozen=True)
class Checkpoint:
    """A whole model, or an adapter with the model under it."""

    name: str
    fingerprint: str
    base: Location
    adapter: Location | None
    tokenizer: Location
    config: dict[str, Any] = field(compare=False)
    record: dict[str, Any] = field(compare=False)
    """robuststance.json, which models trained here have."""
    adapter_shapes: dict[str, list[int]] | None = field(compare=False)

    def is_unchanged(self) -> bool:
        return self.fingerprint == _fingerprint(self.base, self.adapter, None)


def find_checkpoint(name: str, folder: Path | None, store: Store | None) -> Checkpoint:
    """Looks in `folder` if there is one, else in the folder called `name`, else on the hub."""
    home = _locate(str(folder or name))
    config = home.json("config.json")
    # Each absent file costs a request, and a hub repository with a config is a whole model.
    adapter_config = None if home.commit and config else home.json("adapter_config.json")
    base, adapter, tokenizer, shapes = home, None, home, None
    if adapter_config is not None:
        base, adapter = _base_of(name, home, adapter_config), home
        config = config or base.json("config.json")
        tokenizer = home if home.has_tokenizer() else base
        if weights := home.file("adapter_model.safetensors"):
            shapes = tensor_shapes(weights)
        elif not home.file("adapter_model.bin"):
            raise InputError(f"{name} has no weights: adapter_model.safetensors is missing.")
    if config is None:
        inner = sorted(str(path.parent) for path in Path(home.path).glob("*/*config.json"))
        hint = f" Did you mean {inner[-1]}?" if inner else ""
        raise InputError(f"{name} is not a Hugging Face model: it has no config.json.{hint}")
    if base.commit is None and not base.holds("*.safetensors", "pytorch_model*.bin"):
        raise InputError(f"{base.path} has no weights: no .safetensors or pytorch_model.bin file.")
    if tokenizer.commit is None and not tokenizer.has_tokenizer():
        raise InputError(f"{name} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    fingerprint = _fingerprint(base, adapter, store)
    return Checkpoint(name, fingerprint, base, adapter, tokenizer, config, _record(home), shapes)


def tensor_shapes(path: Path) -> dict[str, list[int]]:
    """From the header of a safetensors file; the library's reader would import numpy or torch."""
    try:
        with path.open("rb") as stream:
            size = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(size if size < _MAX_HEADER_BYTES else 0))
        return {key: value["shape"] for key, value in header.items() if key != "__metadata__"}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or a Git LFS pointer. Fetch it again.") from error


def _fingerprint(base: Location, adapter: Location | None, store: Store | None) -> str:
    return digest_of(base.fingerprint(store), adapter and adapter.fingerprint(store))


def _record(home: Location) -> dict[str, Any]:
    record = home.json("robuststance.json")
    if record is None:
        return {}
    where = f"{home.path}/robuststance.json"
    version = record.get("format")
    if isinstance(version, int) and version > RECORD_FORMAT:
        raise InputError(f"{where} has format {version}. Upgrade robuststance to read it.")
    if (
        version != RECORD_FORMAT
        or not isinstance(record.get("labels", []), list)
        or not isinstance(record.get("max_length") or 0, int)
        or record.get("shape") not in (None, "text", "target", "pair")
    ):
        raise InputError(
            f"{where} needs format {RECORD_FORMAT}, a list of labels, a whole max_length "
            "and a shape of text, target or pair."
        )
    return record


def _base_of(name: str, home: Location, adapter_config: dict[str, Any]) -> Location:
    base = adapter_config.get("base_model_name_or_path")
    if not base:
        raise InputError(f"{name}: adapter_config.json has no base_model_name_or_path.")
    if home.commit is None and not Path(base).is_dir() and Path(home.path, base).is_dir():
        base = str(Path(home.path, base))
    try:
        return _locate(base, adapter_config.get("revision"))
    except InputError as error:
        raise InputError(f"{name} is an adapter, and needs its base model. {error}") from error


def _locate(name: str, revision: str | None = None) -> Location:
    path = Path(name).expanduser()
    if name and path.is_dir():
        return Location(str(path.resolve()))
    if path.is_file():
        fix = f"Name the classifier in it: {name}:NAME" if path.suffix == ".py" else None
        raise InputError(f"{name} is a file. {fix or 'MODEL comes first, and is a folder'}.")
    if not _HUB_ID.fullmatch(name):
        raise InputError(f"{name}: no such folder.")
    for marker in ("config.json", "adapter_config.json"):
        if found := _hub_file(name, marker, revision):
            return Location(name, commit=found.parent.name)
    close = difflib.get_close_matches(name, reference_models(), n=1)
    raise InputError(
        f"{name} is no folder or reference model, and no model that the Hugging Face hub gives "
        "you (it may be private, or the hub out of reach)."
        + (f" Did you mean {close[0]}?" if close else "")
    )


def _hub_file(repository: str, name: str, revision: str | None) -> Path | None:
    """Downloads a small file. Without a network, the hub's cache answers."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    try:
        known = try_to_load_from_cache(repository, name, revision=revision)
        if known is not None and re.fullmatch("[0-9a-f]{40}", revision or ""):
            return Path(known) if isinstance(known, str) else None
        return Path(hf_hub_download(repository, name, revision=revision))
    except (EntryNotFoundError, ValueError):
        return None
    except OSError as error:
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            return None
        raise InputError(f"Cannot fetch {name} of {repository}: {error}") from error
