"""From a structure file to a checked molecule."""

import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pbpinn.structure.check import check
from pbpinn.structure.molecule import Molecule
from pbpinn.structure.options import StructureOptions
from pbpinn.structure.pqr import read_pqr
from pbpinn.structure.report import Report


@dataclass(frozen=True, eq=False)
class Prepared:
    molecule: Molecule
    name: str
    report: Report


def prepare(source: str | Path, options: StructureOptions = StructureOptions()) -> Prepared:  # noqa: B008
    path = Path(source)
    if path.suffix.lower() == ".pqr":
        molecule = read_pqr(path)
        report = Report(path.name, "pqr", None, None, len(molecule), {}, {}, len(molecule), [])
    else:
        import pdb2pqr

        logging.captureWarnings(False)
        logging.getLogger().addHandler(logging.NullHandler())
        lines = [line for line in path.read_text().splitlines() if line.startswith(("ATOM", "HETATM"))]
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out.pqr")
            pdb2pqr.run_pdb2pqr([f"--ff={options.forcefield.upper()}", "--drop-water", "--keep-chain", path, out])
            molecule = read_pqr(out)
        water = sum(line[17:20] == "HOH" for line in lines)
        added = {"hydrogen": len(molecule) - len(lines) + water}
        report = Report(
            path.name, "pdb", options.forcefield, None, len(lines), {"water": water}, added, len(molecule), []
        )
    check(molecule)
    return Prepared(molecule, path.stem, report)
