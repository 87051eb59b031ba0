"""The parts of pdb2pqr that pbpinn uses, imported without its effects on the host program's warnings and logging."""

import logging
import warnings

_shown_by = warnings.showwarning

from pdb2pqr import biomolecule, cells, debump, forcefield, hydrogens, io, pdb, quatfit, utilities  # noqa: E402
from pdb2pqr.ligand import RADII, mol2  # noqa: E402

if warnings.showwarning is not _shown_by:  # importing pdb2pqr diverts every warning to logging
    logging.captureWarnings(False)
for _name in ("pdb2pqr", "propka"):  # what matters in their logs is in our own notes
    logging.getLogger(_name).addHandler(logging.NullHandler())

__all__ = [
    "RADII",
    "biomolecule",
    "cells",
    "debump",
    "forcefield",
    "hydrogens",
    "io",
    "mol2",
    "pdb",
    "quatfit",
    "utilities",
]
