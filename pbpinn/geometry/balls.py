"""The union of balls that is the solute."""

from dataclasses import dataclass

from pbpinn.arrays import Floats


@dataclass(frozen=True, eq=False)
class Balls:
    """Centres (n, 3) and positive radii (n,). They are the atoms' own only for the van der Waals surface."""

    centres: Floats
    radii: Floats

    def __len__(self) -> int:
        return len(self.radii)
