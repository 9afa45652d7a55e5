"""Keeps libraries from reporting home, also in a user's function and in the processes we start."""

import os
import sys

_OFF = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    # transformers would ask a hosted service to convert the model, with the user's token.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "DO_NOT_TRACK": "1",
}


def switch_off() -> None:
    os.environ.update(_OFF)
    # These read their variables when they are imported, which a script may have done already.
    if hub := sys.modules.get("huggingface_hub.constants"):
        vars(hub)["HF_HUB_DISABLE_TELEMETRY"] = True
    if datasets := sys.modules.get("datasets.config"):
        vars(datasets)["HF_UPDATE_DOWNLOAD_COUNTS"] = False
    if runtime := sys.modules.get("onnxruntime"):
        runtime.disable_telemetry_events()
