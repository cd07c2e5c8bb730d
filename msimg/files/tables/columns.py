"""The columns of a table or of an array."""

import itertools
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...runtime.arrays import Array
from .cells import (
    FIRST_ROWS,
    MISSING,
    NUMBERS,
    Row,
    as_floats,
    fault_of,
    is_blank,
    is_comment,
    parse_rows,
    tidy,
    write_rows,
)

BOOKKEEPING = {"", "id", "index", "label", "input_label"}  # numbers that measure nothing
NUMBER_STARTS = set("-0123456789")
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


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
        for number, cells in parse_rows(self.content, self.delimiter):
            if number < self.first:
                continue
            data = cells[0][:1] in NUMBER_STARTS  # which spares most rows the next two tests
            if not data and is_comment(cells, self.delimiter, width, self.numeric):
                continue
            if not data and is_blank(cells):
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
            values = as_floats(cells, decimal).reshape(len(chunk), -1)
            for i, place in np.argwhere(~np.isfinite(values)).tolist():
                (number, row), j = chunk[i], columns[place]
                if not (is_blank(row) or (gaps and row[j].strip().casefold() in MISSING)):
                    fault = fault_of(row[j], decimal)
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
                cell = tidy(cells[j])
                marks = [mark for mark in ".," if NUMBERS[mark].fullmatch(cell)]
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
