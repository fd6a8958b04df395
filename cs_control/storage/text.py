"""Text and YAML files, with errors that name the file and the cause."""

from pathlib import Path
from typing import Any

import yaml

from cs_control.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; if it is the right file, save it as UTF-8") from None


def read_yaml(path: Path) -> dict[Any, Any]:
    try:
        content = yaml.safe_load(read_text(path, 10**6))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}," if mark else path
        raise InputError(f"{place} is not valid YAML: {getattr(error, 'problem', 'it holds binary data')}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'name: value' lines")
    return content
