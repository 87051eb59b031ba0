"""What the trainer asks of an equation: named residuals, and their Jacobian products."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

Residuals = dict[str, Tensor]
"""Each loss term's residual, shaped (*trials, points). Leading axes are independent trials."""


@dataclass(frozen=True)
class Linearisation:
    """The residuals' first-order change along some directions in parameter space.

    A small network offers every parameter as a direction, a large one a few that it has worked out.
    """

    jacobians: dict[str, Tensor]
    """For each term, (points, directions): how its residual changes along each direction."""
    increments: Callable[[Tensor], list[Tensor]]
    """From a step along each direction to the change in each of `Problem.parameters()`."""


class Problem(Protocol):
    def parameters(self) -> list[Tensor]:
        """The tensors that train. Optimisers change them in place."""

    def residuals(self) -> Residuals:
        """The residuals at the current parameters, differentiable in them where autograd is on."""

    def linearise(self, residuals: Residuals) -> Linearisation:
        """Linearise at the current parameters, at which `residuals` were just computed."""
