"""Random points that training never sees, at which a trained network is judged."""

from dataclasses import dataclass

import numpy as np

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.balls import Balls
from pbpinn.units import WATER_RADIUS

_COUNT = 1000
_CLEARANCE = 0.7


@dataclass(frozen=True, eq=False)
class FreshPoints:
    interface: Floats
    interface_balls: Ints
    solvent: Floats
    """Clear of the solute and of the ion-free layer, where the equation's coefficients do not jump."""
    touched: tuple[Floats, Floats]
    """Where a water touches the surface, and that water's centres."""

    @classmethod
    def around(cls, balls: Balls, ion_radius: float) -> "FreshPoints":
        random = np.random.default_rng(0)
        touched = balls.touched(WATER_RADIUS, _COUNT, random)
        interface, _ = balls.touched(0, _COUNT, random)
        _, solvent = balls.touched(ion_radius + _CLEARANCE, _COUNT, random)
        return cls(interface, balls.deepest(interface)[0], solvent, touched)
