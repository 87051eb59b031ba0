"""The atoms of PDB records: by Biopython where they keep to the columns, and field by field where they do not."""

import io
import math
import re
from typing import Any

from Bio.PDB.PDBParser import PDBParser
from Bio.PDB.StructureBuilder import StructureBuilder

from pbpinn.errors import InputError
from pbpinn.structure.molecule import RESIDUE_NUMBER
from pbpinn.structure.names import is_known
from pbpinn.structure.records import Record, split_fields, split_residue
from pbpinn.structure.residues import Atom, Point, element_of

_COORDINATE = r"(?=[ \d-]{4}\.\d{3}) *-?\d*\.\d{3}"
_COLUMNS = re.compile(rf"(?:ATOM |HETAT).{{7}}(?= {{0,3}}\S).{{14}}[ \w]{{4}}(?:{_COORDINATE}){{3}}", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(?:\d*\.\d+(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_LAYOUT = "ATOM serial name residue [chain] number x y z"


class _AtomList(StructureBuilder):
    """Collects a flat list. Biopython's own hierarchy would merge residues that share a number."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.rows: list[tuple[str, Point, float, str, str]] = []

    def init_residue(self, *fields: Any) -> None:
        pass

    def init_chain(self, chain_id: str) -> None:
        pass

    def init_atom(self, *fields: Any) -> None:
        name, position, _, occupancy, altloc, _, _, element = fields
        x, y, z = (round(value, 3) for value in position.tolist())  # undoes the parser's single precision
        self.rows.append((name.replace(" ", ""), (x, y, z), occupancy or 0.0, altloc.strip(), element))


def parse_pdb(records: list[Record], source: str) -> list[Atom]:
    """One atom for each record."""
    lines = [record.text.upper() for record in records]
    numbers = [_residue_number(line) if "\t" not in line[:54] and _COLUMNS.match(line) else None for line in lines]
    # Biopython has no room for long serial numbers, residue numbers or residue names, so it is not shown them.
    regular = [f"ATOM        {line[12:22]}   1{line[26:]}\n" for line, n in zip(lines, numbers, strict=True) if n]
    builder = _AtomList()
    if regular:
        PDBParser(structure_builder=builder, QUIET=True).get_structure("", io.StringIO("".join(regular)))
    rows = iter(builder.rows)
    atoms: list[Atom] = []
    for record, line, number in zip(records, lines, numbers, strict=True):
        if number:
            name, position, occupancy, altloc, symbol = next(rows)
            residue, chain, segment = line[17:21].strip(), record.text[21].strip(), line[72:76].strip()
            if line[20] != " " and chain and is_known(line[17:20].strip()) and not is_known(residue):
                residue, chain = line[17:20].strip(), record.text[20:22].strip()  # a chain of two letters
        else:
            try:
                name, residue, number, chain, position, occupancy = _free_form(record, atoms[-1].chain if atoms else "")
            except ValueError:
                raise record.error(source, _LAYOUT) from None
            altloc, symbol, segment = "", line.split()[-1], ""
            if len(residue) == 4 and not is_known(residue) and (is_known(residue[1:]) or 0 < occupancy < 1):
                altloc, residue = residue[0], residue[1:]
        if not all(map(math.isfinite, position)):
            raise InputError(f"{source}, line {record.number}: a coordinate is NaN or infinite; correct or remove it")
        if not residue or " " in residue:
            raise record.error(source, _LAYOUT)
        element = element_of(name, residue, symbol if len(symbol) <= 2 else "")
        segment = f"{record.segment}{segment if not chain else ''}"
        atoms.append(Atom(name, element, position, occupancy, altloc, residue, chain, number, segment, line[0] == "H"))
    return atoms


def _residue_number(line: str) -> str | None:
    """With the insertion code. Past 9999, programs write a fifth digit, hybrid-36 or hexadecimal."""
    text = line[22:27].replace(" ", "")
    if RESIDUE_NUMBER.fullmatch(text):
        return text
    if re.fullmatch("[A-Z][0-9A-Z]{3}[A-Z ]", line[22:27]):
        return f"{int(line[22:26], 36) - int('A000', 36) + 10_000}{line[26].strip()}"
    return str(int(text, 16)) if re.fullmatch("[0-9A-F]{4}", text) else None


def _free_form(record: Record, last_chain: str) -> tuple[str, str, str, str, Point, float]:
    """Name, residue name, number, chain, position and occupancy of a line whose spacing was changed."""
    fields = split_fields(record.text)
    if fields and len(fields[0]) > 6:  # "NH1BARG": an alternate location joins the two names
        fields[:1] = fields[0][:-4], fields[0][-4:]
    start = next((i for i, field in enumerate(fields) if i > 2 and _DECIMAL.fullmatch(field)), 0)
    x, y, z = map(float, fields[start : start + 3])
    residue, number, chain = split_residue(fields[1:start], last_chain)
    occupancy = re.match(r"\d\.\d\d?", fields[start + 3]) if len(fields) > start + 3 else None
    return fields[0].upper(), residue.upper(), number.upper(), chain, (x, y, z), float(occupancy[0]) if occupancy else 0
