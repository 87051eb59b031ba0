"""Tables of numbers as people save them: the points for `probe`, and measured potentials.

The layout is worked out from the header and the first row of numbers, and every other row must then agree with it.
"""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.errors import InputError
from pbpinn.structure.text import read_text

_NUMBER = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(?:0,\d|\d+,(?:\d\d?|\d{4,})(?![\d,]))")  # cannot mark thousands
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")  # 1,234.5 or 1.234,5
_SKIPPED = re.compile(r"""[ \t,;"']*(?:$|```|#(?![A-Z/0]+[!?]|N/A|#+[\t,;]))""")  # but "#DIV/0!" is no comment
_EMPTY = " \t,;\"'"
_SYNONYMS = {"phi": "potential", "φ": "potential", "pot": "potential"}
_FILLER = {"coord", "coordinate", "pos", "position", "cartn", "electrostatic", "measured"}
_OTHER_UNITS = {"nm", "pm", "bohr", "m", "v", "mv", "volt", "volts", "kcal", "kj", "au"}


@dataclass(frozen=True)
class _Layout:
    """Where the wanted numbers are in each row."""

    delimiter: str | None
    """None for runs of whitespace."""
    width: int
    indices: list[int]


def read_table(path: str | Path, columns: tuple[str, ...]) -> Floats:
    """The named columns as an array (rows, len(columns)), found by header name, or in order if no header names them."""
    text = read_text(path).replace("\u2212", "-").replace("\xa0", " ")
    lines = text.split("\n")
    try:
        start, header = _find_start(lines, columns)
        numbers = [i for i in range(start, len(lines)) if not _SKIPPED.match(lines[i])]
        if not numbers:
            raise InputError(f"there are no rows of numbers; each row needs {', '.join(columns)}")
        rows = [lines[i] for i in numbers]
        layout = _layout(rows[0], numbers[0] + 1, header, columns)
        table = _read_regular(rows, layout)
        return _read_cells(rows, numbers, layout, columns) if table is None else table
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _delimiter(row: str) -> str | None:
    """A semicolon or a tab wins over a comma, which is then a decimal one; so does a space between two numbers."""
    bare = re.sub(r'"[^"]*"', "q", row.partition(" #")[0]).strip(" ")
    if ";" in bare:
        return ";"
    words = bare.split()
    if "," in bare and not (len(words) > 1 and all(_NUMBER.fullmatch(w) or "," not in w for w in words)):
        return ","
    if any(word.endswith(",") for word in words):
        return ","
    return "\t" if "\t" in bare else None


def _split(row: str, delimiter: str | None) -> list[str]:
    """The cells of a row, less quotes, a trailing comment and trailing empty cells."""
    row = row.partition(" #")[0]
    if '"' in row:
        cells = next(
            csv.reader(
                [row if delimiter else row.replace("\t", " ").strip()],
                delimiter=delimiter or " ",
                skipinitialspace=True,
            )
        )
    else:
        cells = row.split(delimiter)
    cells = [cell.strip(" \t'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", cell.lower())


def _name(cell: str) -> str:
    """The quantity that a header cell names: "x" for "X (Å)" and "pos_x"."""
    word = next((word for word in _words(cell) if word not in _FILLER), "")
    return _SYNONYMS.get(word, word)


def _header_cells(line: str) -> list[str]:
    line = line.lstrip("#% ")
    delimiter = next((mark for mark in ";\t," if mark in line), None)
    return _split(line if delimiter else re.sub(r"\s+(?=[(\[/])|(?<=/)\s+", "", line), delimiter)


def _find_start(lines: list[str], columns: tuple[str, ...]) -> tuple[int, list[str]]:
    """The index of the first line of data, and the cells of the header above it, if there is one."""
    header: list[str] = []
    named = 0
    for index, line in enumerate(lines):
        if not line.strip(_EMPTY):
            continue
        if not _SKIPPED.match(line):
            cells = [cell for cell in re.split(r"[\s,;\"']+", line.partition(" #")[0]) if cell]
            numeric = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
            decimals = sum("." in cell and bool(_NUMBER.fullmatch(cell)) for cell in cells)
            damaged = decimals and len(cells) == len(columns) and _delimiter(line)  # "n/a,n/a,1.5" is no title
            if 2 * numeric > len(cells) or decimals >= len(columns) or damaged or (named == len(columns) and numeric):
                return index, header
        cells = _header_cells(line)
        names = [_name(cell) for cell in cells]
        if (found := len(set(columns) & set(names))) >= max(named, 2):
            header, named = cells, found
        elif named == len(columns) and len(cells) == len(header):
            header = [f"{name} {unit}" for name, unit in zip(header, cells, strict=True)]
    return len(lines), header


def _layout(row: str, line: int, header: list[str], columns: tuple[str, ...]) -> _Layout:
    delimiter = _delimiter(row)
    cells = _split(row, delimiter)
    if delimiter == "\t" and len(cells) != len(header):
        delimiter = None
        cells = _split(row, delimiter)
    names = [_name(cell) for cell in header]
    for name, cell in zip(names, header, strict=True):
        if name in columns and _OTHER_UNITS & set(_words(cell)):
            raise InputError(f"the column {cell!r} is in another unit; give lengths in Å and potentials in kT/e")
    if set(columns) <= set(names) and (len(header) == len(cells) or (delimiter and len(header) > len(cells))):
        if repeated := [column for column in columns if names.count(column) > 1]:
            raise InputError(f"the header names {repeated[0]} more than once; remove or rename the other columns")
        return _Layout(delimiter, len(header), [names.index(column) for column in columns])
    indices = [index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    if len(cells) == len(columns):
        indices = list(range(len(cells)))
    if len(indices) != len(columns):
        raise InputError(
            f"line {line} has {len(indices)} numbers, and {len(columns)} are needed ({', '.join(columns)}); "
            "give just those, or a header that names every column"
        )
    given = [name for name in names if name in columns]
    # A header that names some columns must have them in order. Only the potential goes by many names.
    titles = len(header) != len(cells) or any(len(_words(cell)) > 2 for cell in header)
    lacking = not titles and set(columns) - {"potential"} - set(names)
    if lacking or given != [column for column in columns if column in given]:
        raise InputError(f"the header does not fit line {line}; it should name {', '.join(columns)}, one to a column")
    return _Layout(delimiter, len(cells), indices)


def _read_regular(rows: list[str], layout: _Layout) -> Floats | None:
    """A table whose rows are all alike, at NumPy's speed; None if it is anything else."""
    if layout.delimiter != "," and "," in (text := "\n".join(rows)):
        if "." in text or (layout.delimiter != ";" and not _DECIMAL_COMMA.search(text)):
            return None
        rows = text.replace(",", ".").split("\n")
    if layout.delimiter and rows[0].endswith(layout.delimiter):
        rows = [row.rstrip(layout.delimiter) or row for row in rows]
    fields = [(str(index), "f8" if index in layout.indices else "U1") for index in range(layout.width)]
    try:
        cells = np.loadtxt(rows, dtype=fields, delimiter=layout.delimiter, quotechar='"', comments=None, ndmin=1)
    except ValueError:
        return None
    table = np.column_stack([cells[str(index)] for index in layout.indices])
    return table if len(table) == len(rows) and np.isfinite(table).all() else None


def _read_cells(rows: list[str], numbers: list[int], layout: _Layout, columns: tuple[str, ...]) -> Floats:
    """Row by row: for labels and decimal commas, and to name the line at fault."""
    wanted: list[str] = []
    needed = max(layout.indices) + 1 if layout.delimiter else layout.width
    for number, row in zip(numbers, rows, strict=True):
        cells = _split(row, layout.delimiter)
        if not needed <= len(cells) <= layout.width:
            raise InputError(
                f"line {number + 1} has {len(cells)} columns where {layout.width} were expected: {row[:80]!r}"
            )
        wanted.extend(cells[index] for index in layout.indices)

    def refuse(position: int, reason: str) -> InputError:
        row, column = divmod(position, len(columns))
        return InputError(f"line {numbers[row] + 1}: {columns[column]} is {wanted[position][:40]!r}, {reason}")

    for position, cell in enumerate(wanted):
        if match := _GROUPED.fullmatch(cell):
            wanted[position] = cell.replace(match[1], "")
    if commas := [position for position, cell in enumerate(wanted) if "," in cell]:
        if any("." in cell for cell in wanted):
            raise refuse(
                commas[0], "but other numbers have decimal points; use one decimal mark, and none for thousands"
            )
        if layout.delimiter != ";" and all(_THOUSANDS.fullmatch(wanted[position]) for position in commas):
            raise refuse(commas[0], "where the comma could mark decimals or thousands; write decimal points")
    values = np.empty(len(wanted))
    for position, cell in enumerate(wanted):
        try:
            values[position] = float(cell.replace(",", ".").replace("_", "?"))
        except ValueError:
            raise refuse(position, "which is not a number; correct or remove the row") from None
    if not np.isfinite(values).all():
        raise refuse(int(np.isfinite(values).argmin()), "which is not finite; correct or remove the row")
    return values.reshape(-1, len(columns))
