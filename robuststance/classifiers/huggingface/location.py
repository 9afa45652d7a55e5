"""Where a model's files are: in a folder, or on the Hugging Face hub."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robuststance.classifiers.cache.fingerprint import folder_fingerprint
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.reference import reference_models
from robuststance.core import InputError, did_you_mean
from robuststance.files import parse_json
from robuststance.urls import by_host

_HUB_ID = re.compile(r"\w([\w.-]*\w)?(/\w([\w.-]*\w)?)?", re.ASCII)
_KINDS = "MODEL comes first, and is a folder, or a .onnx, .skops or .joblib file"
_CONFIGS = ("config.json", "adapter_config.json")
_VOCABULARIES = ("tokenizer*.json", "vocab*", "*.model", "*.spm", "*.tiktoken", "tekken.json")


@dataclass(frozen=True)
class Location:
    """A folder, or a hub repository at one commit."""

    path: str
    commit: str | None = None
    offline: bool = False
    """The hub did not answer, so its local cache has to do."""

    def file(self, name: str) -> Path | None:
        if self.commit is not None:
            return self._hub_file(name)
        path = Path(self.path, name)
        return path if path.is_file() else None

    def json(self, name: str) -> dict[str, Any] | None:
        path = self.file(name)
        if path is None:
            return None
        try:
            content = parse_json(path.read_bytes())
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

    def _hub_file(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        known = try_to_load_from_cache(self.path, name, revision=self.commit)
        if known is not None or self.offline:
            return Path(known) if isinstance(known, str) else None
        try:
            return Path(hf_hub_download(self.path, name, revision=self.commit))
        except Exception as error:
            if _is_denied(error):
                return None
            raise InputError(f"Cannot fetch {name} of {self.path}: {error}") from error


def locate(name: str, revision: str | None = None) -> Location:
    path = Path(name).expanduser()
    if name and path.is_dir():
        return Location(str(path.resolve()))
    if path.is_file():
        fix = f"Name the classifier in it: {name}:NAME" if path.suffix == ".py" else None
        raise InputError(f"{name} is a file. {fix or _KINDS}.")
    if not _HUB_ID.fullmatch(name) or "--" in name or ".." in name or len(name) > 96:
        raise InputError(f"{by_host(name)}: no such folder.")
    return _on_the_hub(name, revision)


def _on_the_hub(name: str, revision: str | None) -> Location:
    import huggingface_hub as hub

    problem = "is no model that the Hugging Face hub gives you (a private one needs HF_TOKEN)"
    for config in _CONFIGS:
        try:
            # Asked once by itself, since a download would try a dead network for half a minute.
            url = hub.hf_hub_url(name, config, revision=revision)
            hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
            return Location(
                name, Path(hub.hf_hub_download(name, config, revision=revision)).parent.name
            )
        except Exception as error:
            if not _is_denied(error):
                problem = f"cannot be fetched from the Hugging Face hub ({error})"
                break
    for config in _CONFIGS:
        if isinstance(cached := hub.try_to_load_from_cache(name, config, revision=revision), str):
            return Location(name, Path(cached).parent.name, offline=True)
    hint = did_you_mean(name, reference_models())
    raise InputError(f"{name} is no folder or reference model, and {problem}.{hint}")


def _is_denied(error: Exception) -> bool:
    """The hub answered, and has no such thing for this user. Its client wraps a 403."""
    responses = (getattr(link, "response", None) for link in (error, error.__cause__))
    return any(getattr(response, "status_code", None) in (401, 403, 404) for response in responses)
