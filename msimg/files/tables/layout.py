"""Working out a table's delimiter, header and columns of numbers."""

import itertools
import re
from collections import Counter

from ...errors import InputError
from .cells import FIRST_ROWS, MISSING, Row, is_blank, is_comment, is_number, parse_rows, tidy
from .columns import Table

TABLE_SUFFIXES = ".csv", ".tsv", ".tab", ".txt", ".dat", ".xyz"
DELIMITERS = "\t", ";", "|", ",", " "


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
    body = [cells for _, cells in rows if any(map(is_number, cells))]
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
        parsed = parse_rows(content, chosen, strict=False)
        first = next(number for number, cells in parsed if number == first or _is_gap(cells))
    else:
        names = [tidy(name) for name in heading]
        names = names[:used] + [name for name in names[used:] if name]
    if numeric[-1] >= len(names):
        raise InputError(f"row {first - 1} names {len(names)} columns, but the rows have {used}")
    return Table(content, chosen, decimal, names, numeric, first)


def _first_rows(content: bytes, delimiter: str) -> list[Row]:
    """Without comments, which are told from rows that begin with # by the other rows' layout."""
    parsed = parse_rows(content, delimiter, strict=False)
    filled = (row for row in parsed if not (is_blank(row[1]) or _is_gap(row[1])))
    rows = list(itertools.islice(filled, FIRST_ROWS))
    numbered = [cells for _, cells in rows if any(map(is_number, cells))]
    body = [cells for cells in numbered if not cells[0].startswith("#")] or numbered
    width = _usual_width(body) if body else 0
    numeric = _numeric_columns(body, width)
    return [row for row in rows if not is_comment(row[1], delimiter, width, numeric)]


def _numeric_columns(body: list[list[str]], width: int) -> list[int]:
    return [j for j in range(width) if _is_numeric([c[j] for c in body if len(c) > j])]


def _is_gap(cells: list[str]) -> bool:
    """Whether a row is all NaN, as are a depth camera's pixels that saw nothing."""
    return (
        "nan" in cells[0].casefold()
        and set(re.split(r"[\s,;|]+", " ".join(cells).casefold())) <= MISSING
    )


def _fitness(rows: list[Row]) -> tuple[int, int]:
    """How well a delimiter splits the rows: into many numbers, and little else."""
    cells = [cell for _, row in rows[:100] for cell in row]
    numbers = sum(map(is_number, cells))
    return numbers, numbers - len(cells)


def _usual_width(rows: list[list[str]]) -> int:
    return max(Counter(map(len, rows)).items(), key=lambda item: item[::-1])[0]


def _find_start(
    rows: list[Row], numeric: list[int], header: bool | None
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the number of the first row of data, below any titles."""

    def cells_of(row: Row) -> list[str]:
        return [row[1][j].strip() if j < len(row[1]) else "" for j in numeric]

    numbers = [sum(map(is_number, cells_of(row))) for row in rows]
    whole = numbers.index(max(numbers))
    # Titles fill fewer cells than a header, whose first is empty above a column of row numbers.
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows[: whole + 1]]
    wide = [i for i in range(whole) if all(cells_of(rows[i])[len(numeric) > 1 :])]
    if header is not False and (named := [i for i in wide if not numbers[i]]):
        at = max(named, key=lambda i: (filled[i], i if len(numeric) == 1 else -i))
        return rows[at][1], rows[at][0] + 1
    at = next(i for i in range(whole + 1) if numbers[i] and (filled[i] > 1 or i == whole))
    number, cells = rows[at]
    words = [cell for cell in cells_of(rows[at]) if cell and not is_number(cell)]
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


def _is_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.strip().casefold() not in MISSING]
    return 0 < len(present) <= 2 * sum(map(is_number, present))
