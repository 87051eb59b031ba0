"""Atoms with charges and radii: what every later stage starts from."""

from dataclasses import dataclass

from pbpinn.arrays import Floats, Strings


@dataclass(frozen=True, eq=False)
class Molecule:
    """A flat list of atoms. An atom of radius 0 has a charge but no ball."""

    positions: Floats
    charges: Floats
    radii: Floats
    names: Strings
    residue_names: Strings
    residue_numbers: Strings
    """With the insertion code, as in "52A"."""
    chains: Strings

    def __len__(self) -> int:
        return len(self.charges)

    @property
    def net_charge(self) -> float:
        return round(float(self.charges.sum()), 6) + 0.0
