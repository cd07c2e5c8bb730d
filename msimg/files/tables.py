"""Tables as people save them: their numbers in, and the same rows out with a label each."""

import csv
import io
import itertools
import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..errors import InputError
from ..runtime.arrays import Array

Row: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells

SUFFIXES = ".csv", ".tsv", ".tab", ".txt", ".dat", ".xyz"
DELIMITERS = "\t", ";", "|", ",", " "
FIRST_ROWS = 1000  # rows from which the layout is worked out
MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-nan", "inf", "-inf"}
BOOKKEEPING = {"", "id", "index", "label", "input_label"}  # numbers that measure nothing
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_NUMBER = (
    r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[G '\u2019\xa0\u202f][0-9]{3})+)(?:D[0-9]*)?|D[0-9]+)"
)
_NUMBERS = {
    decimal: re.compile(
        _NUMBER.replace("G", group).replace("D", f"[{decimal}]") + r"(?:[eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


class Columns(ABC):
    names: list[str]
    numeric: list[int]  # the columns that hold mostly numbers

    @property
    def measured(self) -> list[int]:
        """The numeric columns, but for row numbers and labels."""
        kept = [j for j in self.numeric if self.names[j].casefold() not in BOOKKEEPING]
        return kept or self.numeric

    def reference(self, column: int) -> str:
        """How `--columns` can name it."""
        name = self.names[column]
        usable = name and "," not in name and self.names.count(name) == 1
        return name if usable else str(column + 1)

    def column(self, name: str) -> int:
        """The column of this name, or else of this number, from 1."""
        for fold in str, str.casefold:
            found = [j for j, known in enumerate(self.names) if fold(known) == fold(name.strip())]
            if len(found) > 1:
                raise InputError(f"several columns are called {name!r}: give a number, from 1")
            if found:
                return found[0]
        if name.strip().isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise InputError(f"there is no column {name!r}, only {', '.join(map(repr, self.names))}")

    def place(self, index: int, column: int) -> str:
        return f"row {index + 1}, column {column + 1}"

    def texts(self, column: int) -> list[str]:
        raise InputError("an array has no columns of text")

    @abstractmethod
    def numbers(self, columns: Sequence[int], gaps: bool = False) -> Array:
        """As (row, column). A row of empty cells is NaN.

        Any other cell without a finite number is refused by row and column. With `gaps`, one that
        is missing is NaN.
        """

    @abstractmethod
    def write(self, path: Path, labels: Array) -> None:
        """The rows as they came, and a `label` column."""


class ArrayTable(Columns):
    def __init__(self, values: Array, names: Sequence[str] = ()) -> None:
        if values.dtype.kind not in "buif" or not (values.ndim and values.size):
            raise InputError(f"it must hold rows of numbers, not {values.shape} of {values.dtype}")
        self.values = values.reshape(len(values), -1)
        self.names = list(names) or [f"column{j + 1}" for j in range(self.values.shape[1])]
        self.numeric = list(range(len(self.names)))

    def numbers(self, columns: Sequence[int], gaps: bool = False) -> Array:
        values = np.asarray(self.values.take(columns, axis=1), np.float64)
        if not gaps and len(bad := np.argwhere(~np.isfinite(values))):
            i, j = bad[0]
            raise InputError(f"{self.place(i, columns[j])}: {values[i, j]} is not a finite number")
        return values

    def write(self, path: Path, labels: Array) -> None:
        rows = ([*map(str, row), str(label)] for row, label in zip(self.values, labels.tolist()))
        write_rows(path, itertools.chain([[*self.names, "label"]], rows))


@dataclass
class Table(Columns):
    """The file is kept as bytes and parsed when needed, since cells take ten times the room."""

    content: bytes
    delimiter: str
    decimal: str | None  # None leaves it to the numbers
    names: list[str]
    numeric: list[int]
    first: int  # the number of the first row of data

    def rows(self) -> Iterator[Row]:
        """Those of empty cells too, so that labels line up, unless nothing follows them."""
        width = len(self.names)
        blanks: list[Row] = []
        for number, cells in _parse(self.content, self.delimiter):
            if number < self.first or _is_comment(cells, self.delimiter, width, self.numeric):
                continue
            if _is_blank(cells):
                if len(cells) > 1 or width == 1:  # else it is a line of spaces
                    blanks.append((number, [""] * width))
                continue
            if blanks:
                yield from blanks
                blanks = []
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    raise InputError(f"row {number} has {len(cells)} cells, not {width}")
                cells = (cells + [""] * width)[:width]
            yield number, cells

    def place(self, index: int, column: int) -> str:
        number = next(itertools.islice(self.rows(), index, None))[0]
        return f"row {number}, column {column + 1} ({self.names[column]!r})"

    def texts(self, column: int) -> list[str]:
        return [cells[column].strip() for _, cells in self.rows()]

    def numbers(self, columns: Sequence[int], gaps: bool = False) -> Array:
        decimal, rows, parts = self.decimal or self._find_decimal(columns), self.rows(), []
        while chunk := list(itertools.islice(rows, 1 << 13)):
            cells = [row[j] for _, row in chunk for j in columns]
            values = _floats(cells, decimal).reshape(len(chunk), -1)
            for i, place in np.argwhere(~np.isfinite(values)).tolist():
                (number, row), j = chunk[i], columns[place]
                if not (_is_blank(row) or (gaps and row[j].strip().casefold() in MISSING)):
                    fault = _fault(row[j], decimal)
                    raise InputError(f"row {number}, column {j + 1} ({self.names[j]!r}): {fault}")
            parts.append(values)
            last = chunk[-2:]
        words = [[cell.strip(" :").casefold() in SUMMARIES for cell in row] for _, row in last]
        if any(words[-1]) and not any(words[0]):
            raise InputError(f"row {last[-1][0]} looks like a summary of the others: remove it")
        return np.concatenate(parts)

    def _find_decimal(self, columns: Sequence[int]) -> str:
        """The mark of the first numbers that can be read only one way."""
        votes: Counter[str] = Counter()
        doubt, shapes = None, set()
        for seen, (number, cells) in enumerate(self.rows()):
            for j in columns:
                cell = _tidy(cells[j])
                marks = [mark for mark in ".," if _NUMBERS[mark].fullmatch(cell)]
                if len(marks) == 1:
                    votes[marks[0]] += 1
                elif marks and ("," in cell or ("." in cell and self.delimiter == ";")):
                    doubt = doubt or f"row {number}, column {j + 1}: {cell!r}"
                shapes.add(re.sub("[0-9+]", "", cell))
            if seen > FIRST_ROWS and (votes or (self.delimiter == "," and not doubt)):
                break
        for mark in ".,":
            # Thousands on both sides of zero, and nothing between them, are past belief.
            if not votes and shapes == {mark, f"-{mark}"}:
                return mark
        if doubt and not votes:
            raise InputError(f"{doubt} may be a fraction or thousands: give --decimal . or ,")
        return "," if votes[","] > votes["."] else "."

    def write(self, path: Path, labels: Array) -> None:
        names = ["input_label" if name.casefold() == "label" else name for name in self.names]
        rows = ([*cells, str(label)] for (_, cells), label in zip(self.rows(), labels.tolist()))
        write_rows(
            path,
            itertools.chain([[*names, "label"]], rows),
            ";" if self.delimiter == ";" else ",",
            "utf-8-sig" if self.content.startswith(b"\xef\xbb\xbf") else "utf-8",
        )


def read_table(
    content: bytes,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Work out whatever is None of a table's layout, or say what is ambiguous."""
    if b"\0" in content[:4096]:
        raise InputError("this is not UTF-8 text: save the table as CSV UTF-8")
    tried = [delimiter] if delimiter else [d for d in DELIMITERS if d != decimal]
    readings = {d: _first_rows(content, d) for d in tried}
    chosen = max(readings, key=lambda d: _fitness(readings[d]))
    rows = readings[chosen]
    body = [cells for _, cells in rows if any(map(_is_number, cells))]
    if not body:
        raise InputError("the table has no numbers" if rows else "the table is empty")
    width = _usual_width(body)
    numeric = _numeric_columns(body, width)
    if not numeric:
        raise InputError("no column of the table holds mostly numbers")
    if delimiter is None and decimal is None and chosen == "," and len(rows[0][1]) == 1 < width:
        below = [",".join(cells) for _, cells in rows[1:]]
        if all(re.fullmatch(r"[+-]?\d+(,\d+)?", line) for line in below):
            raise InputError(
                f"row {rows[1][0]}: {below[0]!r} may be one number or two: "
                "give --decimal , or --delimiter ,"
            )
    heading, first = _find_start(rows, numeric, header)
    used = max(j + 1 for cells in body for j, cell in enumerate(cells[:width]) if cell.strip())
    if heading is None:
        names = [f"column{j + 1}" for j in range(used)]
        parsed = _parse(content, chosen, strict=False)
        first = next(number for number, cells in parsed if number == first or _is_gap(cells))
    else:
        names = [_tidy(name) for name in heading]
        names = names[:used] + [name for name in names[used:] if name]
    if numeric[-1] >= len(names):
        raise InputError(f"row {first - 1} names {len(names)} columns, but the rows have {used}")
    return Table(content, chosen, decimal, names, numeric, first)


def write_rows(
    path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",", encoding: str = "utf-8"
) -> None:
    def inert(cell: str) -> str:
        """A spreadsheet would run text that begins like a formula."""
        risky = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1
        return f"'{cell}" if risky and not _is_number(cell) else cell

    with path.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(inert, row) for row in rows)


def _parse(content: bytes, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """Rows, but not blank lines. Bytes that are not UTF-8 are carried through."""
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "surrogateescape", "")
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") for line in lines)
    number, reader = 0, csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > 1 or cells == [""] or not _is_blank(cells):
                yield number, cells
    except csv.Error as error:
        if strict:
            raise InputError(f"row {number + 1} has a stray or open quote: {error}") from error


def _first_rows(content: bytes, delimiter: str) -> list[Row]:
    """Without comments, which are told from rows that begin with # by the other rows' layout."""
    parsed = _parse(content, delimiter, strict=False)
    filled = (row for row in parsed if not (_is_blank(row[1]) or _is_gap(row[1])))
    rows = list(itertools.islice(filled, FIRST_ROWS))
    numbered = [cells for _, cells in rows if any(map(_is_number, cells))]
    body = [cells for cells in numbered if not cells[0].startswith("#")] or numbered
    width = _usual_width(body) if body else 0
    numeric = _numeric_columns(body, width)
    return [row for row in rows if not _is_comment(row[1], delimiter, width, numeric)]


def _numeric_columns(body: list[list[str]], width: int) -> list[int]:
    return [j for j in range(width) if _is_numeric([c[j] for c in body if len(c) > j])]


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip(" \t\xa0\x1a")


def _is_gap(cells: list[str]) -> bool:
    """Whether a row is all NaN, as are a depth camera's pixels that saw nothing."""
    return (
        "nan" in cells[0].casefold()
        and set(re.split(r"[\s,;|]+", " ".join(cells).casefold())) <= MISSING
    )


def _is_comment(cells: list[str], delimiter: str, width: int, numeric: list[int]) -> bool:
    """A row that fits the table is data, whatever its first text begins with."""
    if not cells[0].startswith("#"):
        return False
    if 0 not in numeric and len(cells) == width and any(_is_number(cells[j]) for j in numeric):
        return False
    return cells[0] == "#" if delimiter == " " else len(cells) == 1 or cells[0].startswith("# ")


def _fitness(rows: list[Row]) -> tuple[int, int]:
    """How well a delimiter splits the rows: into many numbers, and little else."""
    cells = [cell for _, row in rows[:100] for cell in row]
    numbers = sum(map(_is_number, cells))
    return numbers, numbers - len(cells)


def _usual_width(rows: list[list[str]]) -> int:
    return max(Counter(map(len, rows)).items(), key=lambda item: item[::-1])[0]


def _find_start(
    rows: list[Row], numeric: list[int], header: bool | None
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the number of the first row of data, below any titles."""

    def cells_of(row: Row) -> list[str]:
        return [row[1][j].strip() if j < len(row[1]) else "" for j in numeric]

    numbers = [sum(map(_is_number, cells_of(row))) for row in rows]
    whole = numbers.index(max(numbers))
    # Titles fill fewer cells than a header, whose first is empty above a column of row numbers.
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows[: whole + 1]]
    wide = [i for i in range(whole) if all(cells_of(rows[i])[len(numeric) > 1 :])]
    if header is not False and (named := [i for i in wide if not numbers[i]]):
        at = max(named, key=lambda i: (filled[i], i if len(numeric) == 1 else -i))
        return rows[at][1], rows[at][0] + 1
    at = next(i for i in range(whole + 1) if numbers[i] and (filled[i] > 1 or i == whole))
    number, cells = rows[at]
    words = [cell for cell in cells_of(rows[at]) if cell and not _is_number(cell)]
    counting = [cell for cell in cells if cell] == list(map(str, range(filled[at])))
    fractions = at + 1 < len(rows) and "." in "".join(cells_of(rows[at + 1]))
    if header is None and (words or (counting and fractions and filled[at] > 1)):
        cause = (
            f"column {cells.index(words[0]) + 1} is {words[0]!r}" if words else "it counts from 0"
        )
        raise InputError(
            f"row {number} may be a header or data, since {cause}: give --header or --no-header"
        )
    if header and at + 1 == len(rows):
        raise InputError("the table has a header but no rows")
    return (cells, number + 1) if header else (None, number)


def _fault(cell: str, decimal: str) -> str:
    if not cell.strip():
        return "empty"
    foreign = _is_number(cell) and not _NUMBERS[decimal].fullmatch(_tidy(cell))
    return (
        f"{cell[:40]!r} is not a finite number"
        + f" where the decimal mark is {decimal!r}" * foreign
    )


def _tidy(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff").replace("\u2212", "-")


def _is_number(cell: str) -> bool:
    cell = _tidy(cell)
    return bool(_NUMBERS["."].fullmatch(cell) or _NUMBERS[","].fullmatch(cell))


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.strip().casefold() not in MISSING]
    return 0 < len(present) <= 2 * sum(map(_is_number, present))


def _floats(cells: list[str], decimal: str) -> Array:
    """NaN for each cell that is not a number."""
    if decimal == "." and "_" not in "".join(cells):  # Python would read 1_0 as 10
        try:
            return np.array(cells, np.float64)
        except ValueError:
            pass
    pattern = _NUMBERS[decimal]
    plain = str.maketrans(decimal, ".", ".,".replace(decimal, "") + " '\u2019\xa0\u202f")
    tidied = map(_tidy, cells)
    return np.array(
        [float(c.translate(plain)) if pattern.fullmatch(c) else math.nan for c in tidied]
    )
