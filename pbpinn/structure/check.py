"""The one place that refuses a molecule the solver cannot use, whether it came from a file or from Python."""

import re

import numpy as np

from pbpinn.arrays import Bools
from pbpinn.errors import InputError
from pbpinn.structure.molecule import RESIDUE_NUMBER, Molecule

# Far beyond any molecule or coarse-grained bead: a larger value is a misplaced column or another unit.
_MAX_COORDINATE = 1e7
_MAX_RADIUS = 1e3
_MAX_CHARGE = 1e4


def check(molecule: Molecule) -> None:
    """Raise InputError, naming the first atom at fault, unless the equation can be posed on this molecule."""
    _check_shapes(molecule)
    check_labels(molecule)
    positions, charges, radii = molecule.positions, molecule.charges, molecule.radii
    reach = np.abs(positions).max(axis=1)
    _refuse(molecule, ~np.isfinite(reach), "has a coordinate that is NaN or infinite")
    _refuse(molecule, ~np.isfinite(charges), "has a charge that is NaN or infinite")
    _refuse(molecule, ~np.isfinite(radii), "has a radius that is NaN or infinite")
    _refuse(molecule, radii < 0, "has a negative radius", "the charge comes before the radius, which is 0 or more")
    _refuse(molecule, reach > _MAX_COORDINATE, f"has a coordinate over {_MAX_COORDINATE:g} Å")
    _refuse(molecule, radii > _MAX_RADIUS, f"has a radius over {_MAX_RADIUS:g} Å")
    _refuse(molecule, np.abs(charges) > _MAX_CHARGE, f"has a charge over {_MAX_CHARGE:g} e")
    if not radii.any():
        raise InputError("every radius is 0, so the molecule has no volume; give its atoms radii in Å")
    _refuse(
        molecule,
        _stray_charges(molecule),
        "has a charge but radius 0, and lies outside every other atom's ball",
        "a charge must be inside the molecule, so give the atom a radius or remove it",
    )


def check_labels(molecule: Molecule) -> None:
    """Refuse labels that a PQR file cannot hold."""
    for kind, labels, pattern, remedy in (
        ("name", molecule.names, r"\S+", "use one word"),
        ("residue name", molecule.residue_names, r"\S+", "use one word"),
        ("chain", molecule.chains, r"\S*", "use one word, or none"),
        ("residue number", molecule.residue_numbers, RESIDUE_NUMBER.pattern, "use text such as '52' or '52A'"),
    ):
        bad = [label for label in set(labels.tolist()) if not (isinstance(label, str) and re.fullmatch(pattern, label))]
        if bad:
            atom = int(np.isin(labels, bad).argmax())
            raise InputError(f"atom {atom + 1} has the {kind} {labels.tolist()[atom]!r}; {remedy}")


def _check_shapes(molecule: Molecule) -> None:
    count = np.size(molecule.charges)
    if count == 0:
        raise InputError("the molecule has no atoms")
    for name, values in vars(molecule).items():
        shape = (count, 3) if name == "positions" else (count,)
        if not isinstance(values, np.ndarray):
            raise InputError(f"{name} must be a NumPy array, got {type(values).__name__}; see Molecule.from_arrays")
        if values.shape != shape:
            raise InputError(f"{name} must have the shape {shape}, a row for each charge, got {values.shape}")


def _refuse(molecule: Molecule, faulty: Bools, fault: str, remedy: str = "correct or remove it") -> None:
    if faulty.any():
        others = f" (and so do {faulty.sum() - 1} more)" if faulty.sum() > 1 else ""
        raise InputError(f"{molecule.describe(int(faulty.argmax()))} {fault}{others}; {remedy}")


def _stray_charges(molecule: Molecule) -> Bools:
    """Charges of radius 0 that no ball holds. Each looks only at the balls in its own slab of x."""
    stray: Bools = (molecule.radii == 0) & (molecule.charges != 0)
    balls = np.flatnonzero(molecule.radii)
    balls = balls[np.argsort(molecule.positions[balls, 0])]
    centres, radii = molecule.positions[balls], molecule.radii[balls]
    atoms = np.flatnonzero(stray)
    slabs = np.searchsorted(centres[:, 0], molecule.positions[atoms, :1] + np.array([-1, 1]) * radii.max())
    for atom, (low, high) in zip(atoms, slabs, strict=True):
        offsets = centres[low:high] - molecule.positions[atom]
        stray[atom] = not (np.einsum("ij,ij->i", offsets, offsets) < radii[low:high] ** 2).any()
    return stray
