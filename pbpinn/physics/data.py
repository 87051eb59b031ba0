"""Potentials from elsewhere that a network is asked to match as well as the equation."""

from dataclasses import dataclass, field

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.balls import Balls

_SKIN = 0.5


@dataclass(frozen=True, eq=False)
class Data:
    points: Floats
    """(n, 3) in Å, in the molecule's frame."""
    potentials: Floats
    """(n,) in kT/e."""
    source: str = ""
    differences: list[str] = field(default_factory=list)
    """Every way in which the data's physics is known to differ from the run's."""
    triangles: tuple[Floats, Ints] | None = None
    """Vertices and faces, if the points are the centroids of a mesh."""

    def sides(self, balls: Balls) -> Floats:
        """z at each point. Within half an Å under the surface it is the solvent's: flat triangles cut that deep."""
        return balls.sides(self.points, _SKIN)
