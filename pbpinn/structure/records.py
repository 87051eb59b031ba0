"""The line structure that PDB and PQR files share: atom records, grouped into models and broken by TER."""

import re
from typing import NamedTuple

# A serial number follows the record name, which tells an atom from a title such as "Atom list".
_ATOM = re.compile(
    r"ATOM *\t*[\d*]|HETATM|ATOM {2,}[0-9A-F]{5}|ATOM\s.*\d\.\d+\s*-?\d+\.\d+\s*-?\d+\.\d", re.IGNORECASE
)
_MARKER = re.compile(r"(?:(MODEL)(?:\s*\d+)?|(ENDMDL|END))\s*(?:\s{50}.*)?$|(TER)(?:\s|\d|$)", re.IGNORECASE)


class Record(NamedTuple):
    """An ATOM or HETATM line."""

    number: int
    text: str
    segment: int
    """Goes up at each TER, and at the end of each model."""


def split_models(text: str) -> list[list[Record]]:
    """The atom records of each model. All other lines are skipped, wherever they are.

    Blocks that are only separated by END are models if they repeat the same atoms, as the frames of a trajectory do.
    Otherwise they are files put end to end, and make one model.
    """
    models: list[list[list[Record]]] = [[[]]]
    segment = 0
    for number, raw in enumerate(text.split("\n"), start=1):
        line = raw.lstrip(" \t\xa0\ufeff")
        if _ATOM.match(line):
            models[-1][-1].append(Record(number, line, segment))
        elif marker := _MARKER.match(line):
            segment += 1
            word = marker[marker.lastindex or 0].upper()
            if word == "END":
                models[-1].append([])
            elif word != "TER":
                models.append([[]])
    return [model for blocks in models for model in _frames([block for block in blocks if block])]


def _frames(blocks: list[list[Record]]) -> list[list[Record]]:
    if len(blocks) < 2 or len({tuple(record.text[:27] for record in block) for block in blocks}) == 1:
        return blocks
    return [[record for block in blocks for record in block]]
