"""From successive levels to an answer with an error bar: Richardson extrapolation, and growth to a tolerance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.errors import InputError
from pbpinn.networks.local import LocalNetwork
from pbpinn.physics.derivatives import energy_gradient
from pbpinn.workflows.ladder import Ladder

# Where balls overlap, the creases make errors fall at a fixed rate, so the error left after a level is a fixed part
# of the change that the level made: rate 2.4 for energies, 6 for the potential in the solvent, 1.5 for forces.
_ENERGY_LEFT = 0.7
_POTENTIAL_LEFT = 0.2
_FORCE_LEFT = 2.0
# What stays in doubt: a part of the whole change, and a part of each atom's own, since creases differ in their rates.
_DOUBT, _SCATTER = 0.12, 0.7
_DOUBT_WITHOUT_CREASES = 0.3

Terms = Sequence[tuple[int, Ladder]]
"""One solute, or a complex less its partners, whose atoms in order are the complex's."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """The limit that `level` and the one before point to. Without creases, `level` is taken as it is."""

    terms: Terms
    level: int

    @property
    def _pair(self) -> tuple[int, int]:
        return self.level - 1, self.level

    @property
    def _creased(self) -> bool:
        return bool((self.terms[0][1].plan.layout(0).points.hosts >= 0).any())

    def _limit(self, coarse: Floats, fine: Floats, left: float = _ENERGY_LEFT) -> Floats:
        return fine + self._creased * left * (fine - coarse)

    def _parts(self) -> Floats:
        """(2, parts): the sum's energy at the two levels."""
        total: Floats = np.sum([[sign * ladder.level(at).parts for at in self._pair] for sign, ladder in self.terms], 0)
        return total

    def _reactions(self) -> Floats:
        """(2, atoms): the reaction potential at the whole's atoms, less that in their own partner."""
        whole, *parts = (np.array([ladder.level(at).reaction for at in self._pair]) for _, ladder in self.terms)
        return whole - np.concatenate(parts, axis=1) if parts else whole

    @property
    def energy(self) -> float:
        """In kJ/mol."""
        return float(self._limit(*self._parts()).sum())

    @property
    def reaction(self) -> Floats:
        """In kT/e: the energy's derivative in each atom's charge."""
        return self._limit(*self._reactions())

    @property
    def error(self) -> float:
        """The energy's two parts err in opposite directions, so each one's change counts for itself."""
        change, whole = float(np.abs(np.diff(self._parts(), axis=0)).sum()), self.terms[0][1]
        if not self._creased:
            return _DOUBT_WITHOUT_CREASES * change
        by_atom = whole.medium.kt * whole.plan.molecule.charges * np.diff(self._reactions(), axis=0) / 2
        return _DOUBT * change + _SCATTER * float(np.linalg.norm(by_atom))

    @property
    def converged(self) -> bool:
        return all(ladder.level(at).converged for _, ladder in self.terms for at in self._pair)

    def gradient(self) -> Floats:
        """(atoms, 3): the first term's energy's derivatives in the coordinates."""
        coarse, fine = (energy_gradient(self.terms[0][1].level(at).problem) for at in self._pair)
        return self._limit(coarse, fine, _FORCE_LEFT)

    def network(self) -> LocalNetwork:
        """The first term's network. The finer one has all the coarser one's neurons, so their limit is one network."""
        ladder, left = self.terms[0][1], self._creased * _POTENTIAL_LEFT
        network = ladder.blank_network(self.level)
        network.add(ladder.level(self.level).problem.network, 1 + left)
        network.add(ladder.level(self.level - 1).problem.network, -left)
        return network.requires_grad_(False)


def refine(terms: Terms, allowed: Callable[[float], float], least: int = 0) -> tuple[Estimate, str | None]:
    """Train ever finer levels until the error is within `allowed(energy)`. Also returns why it is no answer, if so."""
    plan = terms[0][1].plan
    copies = sum(len(ladder.plan.solute.balls) for _, ladder in terms) / len(plan.solute.balls)
    estimate = Estimate(terms, max(plan.scale.first_answer, least))
    if obstacle := plan.obstacle(estimate.level, copies):
        raise InputError(f"the molecule is too large for this job: {obstacle}")
    while estimate.converged:
        if estimate.error <= allowed(estimate.energy):
            return estimate, None
        if obstacle := plan.obstacle(estimate.level + 1, copies):
            reached = f"{estimate.energy:.6g} ± {estimate.error:.2g} kJ/mol, not ± {allowed(estimate.energy):.2g}"
            return estimate, f"the tolerance could not be met: it reached {reached}, and {obstacle}. Raise --tolerance"
        estimate = Estimate(terms, estimate.level + 1)
    return estimate, "training did not converge. Allow more --steps, or use the default --optimizer and --weighting"
