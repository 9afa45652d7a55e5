"""An ONNX file and its session."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import onnxruntime

from robuststance.classifiers.cache.fingerprint import digest_of, file_digest
from robuststance.classifiers.cache.store import Store
from robuststance.core import InputError

_ONLY_FATAL_ERRORS = 4

# Its builds for Windows apps heed no variable.
onnxruntime.disable_telemetry_events()


class Graph:
    """Pickled as its path."""

    def __init__(self, path: Path, device: str, store: Store | None) -> None:
        self.path = path.absolute()
        self._device = device
        self.fingerprint = self._digest(store)
        self.settings = {"kind": "onnx", "device": device, "onnxruntime": onnxruntime.__version__}
        self._session: Any = self._open()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_session": None}

    @property
    def session(self) -> Any:
        if self._session is None:
            if self._digest(None) != self.fingerprint:
                raise InputError(f"{self.path} changed after it was opened. Load it again.")
            self._session = self._open()
        return self._session

    def _digest(self, store: Store | None) -> str:
        """Large weights lie beside the file, as `model.onnx_data` or `model.onnx.data`."""
        stem = self.path.stem
        beside = (f"{stem}.onnx_data", f"{stem}.onnx.data", f"{stem}.data")
        files = [
            self.path,
            *sorted(x for x in self.path.parent.iterdir() if x.name.startswith(beside)),
        ]
        return digest_of(*(file_digest(file, store).hex() for file in files))

    def _open(self) -> Any:
        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = _ONLY_FATAL_ERRORS
        # It would take every core in each worker, where the other libraries heed this variable.
        threads = os.environ.get("OMP_NUM_THREADS", "")
        settings.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        providers = self._providers()
        try:
            return onnxruntime.InferenceSession(self.path, settings, providers)
        except Exception as error:  # Its errors share no class.
            raise InputError(f"{self.path} cannot be loaded: {error}") from error

    def _providers(self) -> list[Any]:
        kind, _, number = self._device.partition(":")
        has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        if kind in ("auto", "cuda") and has_cuda:
            return [("CUDAExecutionProvider", {"device_id": number or "0"}), "CPUExecutionProvider"]
        if kind not in ("auto", "cpu"):
            raise InputError(
                f"--device {self._device}: an ONNX model runs on cpu or, with onnxruntime-gpu "
                "installed, on cuda."
            )
        return ["CPUExecutionProvider"]
