"""Delimited text tables, as programs and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from cs_control.atomic import write_atomically
from cs_control.errors import InputError
from cs_control.storage.text import read_text

MAX_BYTES = 200 * 10**6
_HEADER_SEARCH_LINES = 50
_UNIT = re.compile(r"[ _]*(\((m|s)\)|\[(m|s)\]|(?<=[ _])(m|s|sec))$")
_ALIASES = {"time": "t", "timestamp": "t", "stamp": "t", "track_id": "id", "agent_id": "id", "track": "id"}
_HOLE = re.compile(r"|[+-]?(nan|inf(inity)?)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Cells as text, under lower-case column names without their units."""

    path: Path
    names: list[str]
    rows: list[list[str]]
    line_numbers: list[int]

    def text(self, name: str) -> list[str]:
        if self.names.count(name) > 1:
            raise InputError(f"{self.path} has more than one {name!r} column; remove or rename all but one")
        column = self.names.index(name)
        return [row[column].strip() for row in self.rows]

    def numbers(self, name: str, *, holes: bool = False) -> np.ndarray:
        """With `holes`, cells that are empty, `nan` or `inf` are let through, and are not finite."""
        cells = self.text(name)
        with_comma, with_point = (next((cell for cell in cells if mark in cell), None) for mark in ",.")
        if with_comma and with_point:
            raise InputError(
                f"{self.path}, line {self.line_numbers[cells.index(with_comma)]}: {name} is {with_comma!r}, but the "
                f"column also has decimal points ({with_point!r}); use one decimal mark and no thousands separators"
            )
        values = np.array([_number(cell) for cell in cells])
        for k in np.flatnonzero(~np.isfinite(values)):
            if not (holes and _HOLE.fullmatch(cells[k])):
                raise InputError(
                    f"{self.path}, line {self.line_numbers[k]}: {name} is {cells[k]!r}, not a finite number"
                )
        return values


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the rows under the first line that names every required column."""
    lines = read_text(path, MAX_BYTES).split("\n")
    start, split, names = _find_header(path, lines, required)
    rows, line_numbers = [], []
    try:
        for number, row in split(lines[start + 1 :]):
            if not "".join(row).strip() or _is_comment(row, len(names)) or _column_names(row[:1]) == names[:1]:
                continue
            if "".join(row[len(names) :]).strip() or any(name in required for name in names[len(row) :]):
                raise InputError(f"{path}, line {start + 1 + number}: {len(row)} cells under {len(names)} column names")
            rows.append(row + [""] * (len(names) - len(row)))
            line_numbers.append(start + 1 + number)
    except csv.Error as error:
        raise InputError(f"{path} is not a valid table: {error}") from None
    if not rows:
        raise InputError(f"{path} has a header but no rows")
    return Table(path, names, rows, line_numbers)


def has_columns(path: Path, required: Sequence[str]) -> bool:
    lines = read_text(path, MAX_BYTES).split("\n", _HEADER_SEARCH_LINES)
    try:
        return bool(_find_header(path, lines, required))
    except InputError:
        return False


def write_table(path: Path, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(names)
    writer.writerows(map(_cell, row) for row in rows)
    write_atomically(path, text.getvalue().encode())


def check_table_output(path: Path, names: Sequence[str]) -> None:
    """Refuse a `path` that holds anything but a table with exactly these columns."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'forecasts.csv'}")
    if path.is_file():
        with path.open("rb") as file:
            if file.readline(1000).strip() not in (b"", ",".join(names).encode()):
                raise InputError(f"{path} already holds something else; choose a new file")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6)
    # A spreadsheet would run such text as a formula.
    is_formula = isinstance(value, str) and value.startswith(tuple("=+-@")) and math.isnan(_number(value))
    return f"'{value}" if is_formula else value


_Splitter = Callable[[list[str]], Iterator[tuple[int, list[str]]]]


def _splitter(delimiter: str) -> _Splitter:
    def split(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        trimmed = (line.strip() if delimiter == " " else line for line in lines)
        reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True)
        return ((reader.line_num, row) for row in reader)

    return split


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, _Splitter, list[str]]:
    for index, line in enumerate(islice(lines, _HEADER_SEARCH_LINES)):
        for split in map(_splitter, ",;\t| "):
            for _, cells in split([line[:50_000].lstrip("# ")]):
                names = _column_names(cells)
                if set(required) <= set(names):
                    return index, split, names
    raise InputError(f"{path} has no header line naming the columns {', '.join(required)} (in seconds and metres)")


def _is_comment(row: list[str], width: int) -> bool:
    """A full row such as `#REF!,1,2,3` is broken data, and must not vanish."""
    return bool(re.match(r"\s*#" if len(row) < width else r"\s*#([#\s]|$)", row[0]))


def column_name(name: str) -> str:
    return _column_names([name])[0]


def _column_names(cells: list[str]) -> list[str]:
    bare = (_UNIT.sub("", cell.strip().lower()).replace(" ", "_") for cell in cells)
    return [_ALIASES.get(name, name) for name in bare]


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
