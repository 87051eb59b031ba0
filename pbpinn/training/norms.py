"""From residuals to losses. Lp norms are means over the points, so that no loss grows with their number."""

from collections.abc import Callable

import torch
from torch import Tensor

from pbpinn.training.options import Norm
from pbpinn.training.problem import Residuals


def _mean_norm(order: float) -> Callable[[Tensor], Tensor]:
    return lambda residual: torch.linalg.vector_norm(residual, order, dim=-1) / residual.shape[-1] ** (1 / order)


_PARTS: dict[str, Callable[[Tensor], Tensor]] = {
    "mse": lambda residual: (residual * residual).mean(-1),
    "l1": _mean_norm(1),
    "l2": _mean_norm(2),
    "l3": _mean_norm(3),
    "linf": _mean_norm(torch.inf),
}


def term_losses(residuals: Residuals, norm: Norm) -> Tensor:
    """Each term's loss, shaped (terms, *trials)."""
    first, *others = (
        torch.stack([_PARTS[part](residual) for residual in residuals.values()]) for part in norm.split("+")
    )
    return sum(others, first)
