"""The network's weights, from the Hugging Face hub or from a folder."""

import functools
import logging
import threading
from pathlib import Path

from ..errors import MsimgError, require
from ..options import model_file
from ..runtime.arrays import Array

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"  # that the cost was fitted to
MARK = "embeddings.position_embeddings", (1, 1370, 384)  # by which its weights are known
_LOCK = threading.Lock()  # so that a batch downloads and reads them once


def load(model: str) -> dict[str, Array]:
    with _LOCK:
        path = model_file(model) or _downloaded()
        return _read(path.resolve(), path.stat().st_mtime_ns)


@functools.lru_cache(1)
def _read(path: Path, modified: int) -> dict[str, Array]:
    safetensors = require("safetensors.numpy", "model", "--model")
    try:
        weights: dict[str, Array] = safetensors.load_file(path)
    except Exception as error:
        raise MsimgError(f"{path} is damaged, so delete it and fetch it again: {error}") from error
    name, shape = MARK
    if name not in weights or weights[name].shape != shape:
        raise MsimgError(f"{path} does not hold the weights of {REPOSITORY}")
    return {name: values.astype("f4", copy=False) for name, values in weights.items()}


def _downloaded() -> Path:
    hub = require("huggingface_hub", "model", "--model")
    if isinstance(kept := hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
        return Path(kept)
    logging.getLogger("msimg").info(f"downloading {REPOSITORY} (88 MB) from Hugging Face, once")
    try:
        return Path(hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the kinds differ with the hub's HTTP client
        raise MsimgError(
            f"cannot download {REPOSITORY} ({type(error).__name__}): go online, or copy its "
            f"{FILE} from huggingface.co into a folder, and give --model FOLDER"
        ) from error
