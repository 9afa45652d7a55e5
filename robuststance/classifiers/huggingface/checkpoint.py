"""What a model's files say about it, in a folder or on the hub, read without torch."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.location import Location, locate
from robuststance.core import InputError
from robuststance.files import parse_json

RECORD_FORMAT = 1
_MAX_HEADER_BYTES = 100_000_000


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

    @property
    def max_length(self) -> int | None:
        return self.record.get("max_length")

    def is_unchanged(self) -> bool:
        return self.fingerprint == _fingerprint(self.base, self.adapter, None)


class InMemory:
    """A model that the user has loaded. It has no fingerprint: its weights may change."""

    fingerprint = None
    adapter_shapes = None

    def __init__(
        self, model: Any, tokenizer: Any, name: str | None, max_length: int | None = None
    ) -> None:
        if not hasattr(tokenizer, "convert_tokens_to_ids"):
            raise InputError("The model has no tokenizer: give (model, tokenizer).")
        self.model = model
        self.tokenizer = tokenizer
        self.max_length = max_length
        self.name: str = name or model.config.name_or_path or type(model).__name__
        self.record: dict[str, Any] = {}
        self.config = {**model.config.to_dict(), "architectures": [type(unwrapped(model)).__name__]}


Origin = Checkpoint | InMemory


def unwrapped(model: Any) -> Any:
    """The transformers model itself, where PEFT has wrapped it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def find_checkpoint(name: str, folder: Path | None, store: Store | None) -> Checkpoint:
    """Looks in `folder` if there is one, else in the folder called `name`, else on the hub."""
    home = locate(str(folder or name))
    config = home.json("config.json")
    adapter_config = home.json("adapter_config.json")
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
        hint = f" The folder {inner[-1]} has one." if inner else ""
        raise InputError(f"{name} is not a Hugging Face model: it has no config.json.{hint}")
    if base.commit is None and not base.holds("*.safetensors", "pytorch_model*.bin"):
        raise InputError(f"{base.path} has no weights: no .safetensors or pytorch_model.bin file.")
    if base.commit is None:
        folder = Path(base.path)
        refuse_pointers([*folder.glob("*.safetensors")] or folder.glob("pytorch_model*.bin"))
    if tokenizer.commit is None and not tokenizer.has_tokenizer():
        raise InputError(f"{name} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    fingerprint = _fingerprint(base, adapter, store)
    return Checkpoint(
        name, fingerprint, base, adapter, tokenizer, config, read_record(home), shapes
    )


def refuse_pointers(paths: Iterable[Path]) -> None:
    """A checkout without Git LFS has a few lines of text in place of each large file."""
    for path in paths:
        if path.stat().st_size < 1000 and path.read_bytes().startswith(b"version https://git-lfs"):
            raise InputError(
                f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`; "
                "in GitHub Actions, give actions/checkout `lfs: true`."
            )


def tensor_shapes(path: Path) -> dict[str, list[int]]:
    """From the header of a safetensors file; the library's reader would import numpy or torch."""
    try:
        with path.open("rb") as stream:
            size = int.from_bytes(stream.read(8), "little")
            header = parse_json(stream.read(size if size < _MAX_HEADER_BYTES else 0))
        return {key: value["shape"] for key, value in header.items() if key != "__metadata__"}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or a Git LFS pointer. Fetch it again.") from error


def _fingerprint(base: Location, adapter: Location | None, store: Store | None) -> str:
    return digest_of(base.fingerprint(store), adapter and adapter.fingerprint(store))


def read_record(home: Location) -> dict[str, Any]:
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
        return locate(base, adapter_config.get("revision"))
    except InputError as error:
        raise InputError(f"{name} is an adapter, and needs its base model. {error}") from error
