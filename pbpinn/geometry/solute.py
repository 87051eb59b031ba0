"""The solute as the solver sees it: the balls that bound it, and the charges that it holds."""

from dataclasses import dataclass

import numpy as np

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.balls import Balls, padded
from pbpinn.settings import Surface
from pbpinn.structure.molecule import Molecule

_NEAR = 3.0
"""A ball carries the exact Coulomb potential of the charges within this many Å of it."""


@dataclass(frozen=True, eq=False)
class Solute:
    balls: Balls
    """Their union is the region of ε_in. None lies inside another."""
    owners: Ints
    """(balls,): the atom that each ball is centred on, or -1 for one that fills a crevice."""
    atoms: Balls
    """The atoms' own balls, from which ions keep their distance."""
    positions: Floats
    """(atoms, 3)"""
    charges: Floats
    hosts: Ints
    """(atoms,): the ball that each atom lies deepest in."""
    near: Ints
    """(balls, most): the atoms near each ball, filled out with -1."""

    def depths(self) -> Floats:
        """How far each atom's centre lies under its host's sphere."""
        offsets = self.positions - self.balls.centres[self.hosts]
        depths: Floats = self.balls.radii[self.hosts] - np.linalg.norm(offsets, axis=1)
        return depths


def atom_radii(molecule: Molecule, surface: Surface, probe: float | None) -> Floats:
    """The radii of the atoms' balls. An atom of radius 0 has none, on any surface."""
    return molecule.radii + (molecule.radii > 0) * (probe if probe and surface is Surface.SAS else 0)


def build_solute(molecule: Molecule, surface: Surface = Surface.VDW, probe: float | None = None) -> Solute:
    owners = np.flatnonzero(molecule.radii > 0)
    owners = owners[Balls(molecule.positions, molecule.radii).select(owners).outermost()]
    atoms = Balls(molecule.positions, molecule.radii).select(owners)
    balls = Balls(molecule.positions, atom_radii(molecule, surface, probe)).select(owners)
    if probe and surface is Surface.SES:
        from pbpinn.geometry.excluded import filler_balls

        fillers = filler_balls(atoms, probe)
        balls = balls.join(fillers)
        owners = np.r_[owners, np.full(len(fillers), -1)]
        kept = balls.outermost()
        balls, owners = balls.select(kept), owners[kept]
    ball, atom, _ = balls.near(molecule.positions, _NEAR)
    hosts, _ = balls.deepest(molecule.positions)
    return Solute(balls, owners, atoms, molecule.positions, molecule.charges, hosts, padded(ball, atom, len(balls)))
