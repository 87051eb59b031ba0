"""From successive levels to an answer with an error bar: Richardson extrapolation, and growth to a tolerance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.errors import InputError
from pbpinn.networks.local import LocalNetwork
from pbpinn.physics.derivatives import energy_gradient
from pbpinn.workflows.ladder import Ladder, Level

# Where balls overlap, the creases make errors fall at a fixed rate, so the error left after a level is a fixed part
# of the change that the level made: rate 2.4 for energies, 6 for the potential in the solvent, 1.5 for forces.
_ENERGY_LEFT = 0.7
_POTENTIAL_LEFT = 0.2
_FORCE_LEFT = 2.0
# The part of that change that stays in doubt. Creases differ in their rates, which many of them average out.
_DOUBT_OF_MANY = 0.12
_DOUBT_WITHOUT_CREASES = 0.3

_Value = TypeVar("_Value", float, Floats)
Terms = Sequence[tuple[int, Ladder]]
"""A signed sum of solutes. The first is the largest."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """The limit that `level` and the one before point to. Without creases, `level` is taken as it is."""

    terms: Terms
    level: int

    @property
    def _creased(self) -> bool:
        return any((ladder.plan.layout(0).points.hosts >= 0).any() for _, ladder in self.terms)

    def limit(self, read: Callable[[Level], _Value], terms: Terms | None = None) -> _Value:
        """Extrapolate an energy, or a potential at the atoms, of the sum or of some other terms."""
        coarse, fine = (self._sum(read, at, terms or self.terms) for at in (self.level - 1, self.level))
        return fine + self._creased * _ENERGY_LEFT * (fine - coarse)

    @staticmethod
    def _sum(read: Callable[[Level], _Value], at: int, terms: Terms) -> _Value:
        first, *rest = (sign * read(ladder.level(at)) for sign, ladder in terms)
        return sum(rest, first)

    @property
    def energy(self) -> float:
        """In kJ/mol."""
        return self.limit(lambda level: float(level.parts.sum()))

    @property
    def error(self) -> float:
        """The energy's two parts err in opposite directions, so each one's change counts for itself."""
        coarse, fine = (self._sum(lambda level: level.parts, at, self.terms) for at in (self.level - 1, self.level))
        balls = self.terms[0][1].plan.solute.balls
        doubt = _DOUBT_OF_MANY + 1 / math.sqrt(len(balls)) if self._creased else _DOUBT_WITHOUT_CREASES
        return doubt * float(np.abs(fine - coarse).sum())

    @property
    def converged(self) -> bool:
        return all(ladder.level(at).converged for _, ladder in self.terms for at in (self.level - 1, self.level))

    def gradient(self) -> Floats:
        """(atoms, 4): the first term's energy's derivatives in x, y, z and the charge."""
        coarse, fine = (energy_gradient(self.terms[0][1].level(at).problem) for at in (self.level - 1, self.level))
        return fine + self._creased * np.array([*[_FORCE_LEFT] * 3, _ENERGY_LEFT]) * (fine - coarse)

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
