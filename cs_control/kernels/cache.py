"""Compiled code on disk. A missing, damaged or unwritable cache only costs a compilation."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from cs_control.atomic import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("CS_CONTROL_CACHE") or platformdirs.user_cache_dir("cs_control"))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def cached(key: str, build: Callable[[], bytes]) -> bytes:
    path = cache_folder() / "kernels" / f"{key}.o"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        # Loading a truncated object file would crash the process.
        if hashlib.sha256(code).digest() == checksum:
            return code
    code = build()
    with contextlib.suppress(OSError):
        write_atomically(path, hashlib.sha256(code).digest() + code)
    return code
