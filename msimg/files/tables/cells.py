"""A table's text as rows of cells, and cells as numbers."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ...errors import InputError
from ...runtime.arrays import Array

Row: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells

FIRST_ROWS = 1000  # rows from which the layout is worked out
MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-nan", "inf", "-inf"}
_NUMBER = (
    r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[G '\u2019\xa0\u202f][0-9]{3})+)(?:D[0-9]*)?|D[0-9]+)"
)
NUMBERS = {
    decimal: re.compile(
        _NUMBER.replace("G", group).replace("D", f"[{decimal}]") + r"(?:[eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}
_PLAIN_ROW = re.compile(r"(?:-?[0-9]+(?:\.[0-9]+)?\0)*")


def parse_rows(content: bytes, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """Rows, but not blank lines. Bytes that are not UTF-8 are carried through."""
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "surrogateescape", "")
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") for line in lines)
    number, reader = 0, csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > 1 or cells == [""] or not is_blank(cells):
                yield number, cells
    except csv.Error as error:
        if strict:
            raise InputError(f"row {number + 1} has a stray or open quote: {error}") from error


def write_rows(
    path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",", encoding: str = "utf-8"
) -> None:
    def inert(cell: str) -> str:
        """A spreadsheet would run text that begins like a formula."""
        risky = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1
        return f"'{cell}" if risky and not is_number(cell) else cell

    def safe(row: Sequence[str]) -> Iterable[str]:
        return row if _PLAIN_ROW.fullmatch("\0".join(row) + "\0") else map(inert, row)

    with path.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(safe, rows))


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip(" \t\xa0\x1a")


def is_comment(cells: list[str], delimiter: str, width: int, numeric: list[int]) -> bool:
    """A row that fits the table is data, whatever its first text begins with."""
    if not cells[0].startswith("#"):
        return False
    if 0 not in numeric and len(cells) == width and any(is_number(cells[j]) for j in numeric):
        return False
    return cells[0] == "#" if delimiter == " " else len(cells) == 1 or cells[0].startswith("# ")


def tidy(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff").replace("\u2212", "-")


def is_number(cell: str) -> bool:
    cell = tidy(cell)
    return bool(NUMBERS["."].fullmatch(cell) or NUMBERS[","].fullmatch(cell))


def as_floats(cells: list[str], decimal: str) -> Array:
    """NaN for each cell that is not a number."""
    if decimal == "." and "_" not in "".join(cells):  # Python would read 1_0 as 10
        try:
            return np.array(cells, np.float64)
        except ValueError:
            pass
    pattern = NUMBERS[decimal]
    plain = str.maketrans(decimal, ".", ".,".replace(decimal, "") + " '\u2019\xa0\u202f")
    tidied = map(tidy, cells)
    return np.array(
        [float(c.translate(plain)) if pattern.fullmatch(c) else math.nan for c in tidied]
    )


def fault_of(cell: str, decimal: str) -> str:
    if not cell.strip():
        return "empty"
    foreign = is_number(cell) and not NUMBERS[decimal].fullmatch(tidy(cell))
    return (
        f"{cell[:40]!r} is not a finite number"
        + f" where the decimal mark is {decimal!r}" * foreign
    )
