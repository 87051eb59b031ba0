"""Small structures cut from the bundled lysozyme, and helpers to edit and prepare them."""

import gzip
import itertools
from pathlib import Path

import numpy as np
import pytest

import pbpinn_data
from pbpinn.structure.options import StructureOptions
from pbpinn.structure.prepare import prepare


class Bench:
    """Writes lines to a file and prepares it, checking on the way that the report accounts for every atom."""

    entries = Path(__file__).parent / "entries"
    lysozyme = tuple(line for line in pbpinn_data.example("1hel").read_text().splitlines() if line.startswith("ATOM"))

    def __init__(self, folder):
        self.folder, self._count = folder, itertools.count()

    def write(self, content, suffix=".pdb"):
        path = self.folder / f"case{next(self._count)}{suffix}"
        text = content if isinstance(content, str | bytes) else "\n".join(content) + "\n"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def prepare(self, content, suffix=".pdb", **options):
        path = content if isinstance(content, Path) else self.write(content, suffix)
        prepared = prepare(path, StructureOptions(**options))
        report = prepared.report
        assert report.atoms_in - sum(report.removed.values()) + sum(report.added.values()) == len(prepared.molecule)
        assert report.atoms_out == len(prepared.molecule)
        return prepared

    def peptide(self, first=1, last=8):
        """Residues of lysozyme. 1 to 8 are KVFGRCEL, with a net charge of +1."""
        return [line for line in self.lysozyme if first <= int(line[22:26]) <= last]

    def dna(self):
        """The heavy atoms of 1LCD's first strand: 11 nucleotides with 10 phosphates."""
        lines = gzip.decompress((self.entries / "1LCD.pdb.gz").read_bytes()).decode().split("ENDMDL")[0].splitlines()
        return [line for line in lines if line.startswith("ATOM") and line[21] == "B" and line[77] != "H"]

    @staticmethod
    def line(name, residue, number, position, chain="A", altloc=" ", occupancy=1.0):
        x, y, z = position
        labels = f"HETATM 9999 {name:^4}{altloc}{residue:>3} {chain}{number:4}"
        return f"{labels}    {x:8.3f}{y:8.3f}{z:8.3f}{occupancy:6.2f} 20.00"

    @staticmethod
    def rename(lines, number, name):
        return [f"{line[:17]}{name:>3}".ljust(21) + line[21:] if int(line[22:26]) == number else line for line in lines]

    @staticmethod
    def position(lines, number, name):
        line = next(line for line in lines if int(line[22:26]) == number and line[12:16].strip() == name)
        return np.array([float(line[start : start + 8]) for start in (30, 38, 46)])

    @staticmethod
    def moved(lines, shift, turn=None):
        def columns(line):
            position = np.array([float(line[start : start + 8]) for start in (30, 38, 46)])
            return "".join(f"{value + shift:8.3f}" for value in (position if turn is None else turn.apply(position)))

        return [line[:30] + columns(line) + line[54:] for line in lines]

    @staticmethod
    def atoms(molecule, number):
        """A residue's positions, by atom name."""
        residue = molecule.select(molecule.residue_numbers == str(number))
        return dict(zip(residue.names.tolist(), residue.positions, strict=True))

    @staticmethod
    def charge(molecule, number):
        return round(molecule.charges[molecule.residue_numbers == str(number)].sum(), 2)

    @staticmethod
    def assert_same(one, other, fields=("positions", "charges", "radii", "names")):
        for field in fields:
            np.testing.assert_array_equal(getattr(one, field), getattr(other, field))


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("structures"))


@pytest.fixture(scope="module")
def plain(bench):
    """The peptide as it is, to compare edited files with."""
    return bench.prepare(bench.peptide()).molecule
