"""Saved results: a folder with a versioned JSON description and one safetensors file.

The arrays' file is named after its checksum and the description is replaced last, so a kill at
any moment leaves the whole old result or the whole new one.
"""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from cs_control.atomic import PARTIAL_SUFFIX, write_atomically
from cs_control.errors import InputError
from cs_control.storage.text import read_text

FORMAT_VERSION = 1
DESCRIPTION = "result.json"
_ARRAYS = "arrays-{}.safetensors"


@dataclass(frozen=True)
class Result:
    kind: str
    details: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def description(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, "kind": self.kind, "details": self.details}

    def to_bytes(self) -> bytes:
        """The safetensors file. It repeats the description, so it can travel alone in a message."""
        text = np.frombuffer(json.dumps(self.description()).encode(), np.uint8)
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays | {"description": text})


def result_from_bytes(data: bytes, kind: str, source: str) -> Result:
    try:
        arrays = safetensors.numpy.load(data)
        description = json.loads(arrays.pop("description").tobytes())
        _check(description, kind, source)
        return Result(kind, description["details"], arrays)
    except (safetensors.SafetensorError, KeyError, TypeError, json.JSONDecodeError, UnicodeDecodeError):
        raise InputError(f"{source} is not a saved {kind}") from None


def save_result(folder: Path, result: Result) -> None:
    data = result.to_bytes()
    name = _arrays_name(data)
    write_atomically(folder / name, data)
    write_atomically(folder / DESCRIPTION, json.dumps(result.description() | {"arrays": name}, indent=2).encode())
    for old in folder.glob(_ARRAYS.format("*")):
        if old.name != name:
            old.unlink(missing_ok=True)


def load_result(folder: Path, kind: str) -> Result:
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} is not a folder with a saved {kind}: it has no {DESCRIPTION}")
    try:
        description = json.loads(read_text(folder / DESCRIPTION, 10**7))
        _check(description, kind, str(folder))
        data = (folder / Path(description["arrays"]).name).read_bytes()
    except (OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"the {kind} in {folder} is damaged: {error}") from None
    if _arrays_name(data) != description["arrays"]:
        raise InputError(f"the {kind} in {folder} is damaged: {description['arrays']} fails its checksum")
    return result_from_bytes(data, kind, str(folder))


def saved_kind(folder: Path) -> object:
    """None if it cannot be told; `load_result` says why."""
    try:
        return json.loads(read_text(folder / DESCRIPTION, 10**7))["kind"]
    except (ValueError, KeyError, TypeError):
        return None


def remove_result(folder: Path) -> None:
    (folder / DESCRIPTION).unlink(missing_ok=True)  # First, so that a kill cannot leave half a result.
    shutil.rmtree(folder, ignore_errors=True)


def check_output(folder: Path, marker: str, own_key: str) -> None:
    """Refuse a `folder` that holds anything but an earlier output of the same command.

    Such an output has a file named `marker` that mentions `own_key`.
    """
    try:
        entries = list(folder.iterdir()) if folder.exists() else []
        # A first save that was killed leaves only these behind.
        used = any(entry.suffix != PARTIAL_SUFFIX and not entry.match(_ARRAYS.format("*")) for entry in entries)
        if used and not ((folder / marker).is_file() and own_key in read_text(folder / marker, 10**7)):
            raise InputError(f"{folder} already holds something else; choose a new or empty folder")
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _arrays_name(data: bytes) -> str:
    return _ARRAYS.format(hashlib.sha256(data).hexdigest()[:16])


def _check(description: dict[str, Any], kind: str, source: str) -> None:
    if description["format"] > FORMAT_VERSION:
        raise InputError(f"{source} has format {description['format']}, from a newer cs_control; upgrade to open it")
    if description["kind"] != kind:
        raise InputError(f"{source} holds a {description['kind']}, not a {kind}")
