"""The tempered and truncated fractional Laplacians of Olson, D'Elia, Foss, Gulian and Radu, in one dimension.

    L u(x) = ∫ (u(x + y) - u(x)) γ(x, x + y) / |y|^(1 + 2s) dy

As in their section 4, the integral is a midpoint sum over |y| < 10. A kernel γ is a table (nodes, offsets).
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

ORDER = 0.25
"""s"""
TEMPERING = 1.0
"""λ"""
HALF_DOMAIN = 5.0
"""A"""
SHARPNESS = 10.0
"""α"""
_REACH, _SPACING, _STRIDE = 10.0, 0.02, 5

Function = Callable[[Tensor], Tensor]


def _midpoints(reach: float) -> Tensor:
    return (torch.arange(round(2 * reach / _SPACING), dtype=torch.float64) + 0.5) * _SPACING - reach


NODES = torch.linspace(-HALF_DOMAIN, HALF_DOMAIN, round(2 * HALF_DOMAIN / _SPACING / _STRIDE) + 1, dtype=torch.float64)
OFFSETS = _midpoints(_REACH)
_LINE = _midpoints(HALF_DOMAIN + _REACH)


def _around_nodes(function: Function) -> Tensor:
    """function(x + y), shaped (..., nodes, offsets). Every x + y lies on one grid, so it is evaluated once."""
    return function(_LINE).unfold(-1, len(OFFSETS), _STRIDE)


def hat(x: Tensor) -> Tensor:
    """Eq. 3.2 for c = 1."""
    return (1 - x.abs()).clamp(min=0)


def bump(x: Tensor) -> Tensor:
    """Eq. 3.3 for c = 1, with the minus sign that it lacks."""
    return torch.exp(-1 / (1 - x**2).clamp(min=0))


def basis(shape: Function, centres: Tensor, scale: float) -> Function:
    """Copies of `shape`, as a function from x (n,) to (copies, n)."""
    return lambda x: shape((x - centres[:, None]) / scale)


class Action:
    """Applies any kernel's operator to some functions, given as one map from x (n,) to (functions, n)."""

    def __init__(self, functions: Function) -> None:
        differences = _around_nodes(functions) - functions(NODES)[..., None]
        self._terms = (differences * _SPACING / OFFSETS.abs() ** (1 + 2 * ORDER)).transpose(0, 1).contiguous()

    def __call__(self, kernel: Tensor) -> Tensor:
        """L u, shaped (functions, nodes)."""
        return (self._terms @ kernel[..., None])[..., 0].T


def tempered_kernel() -> Tensor:
    """Eq. 2.1."""
    return torch.exp(-TEMPERING * OFFSETS.abs()).expand(len(NODES), -1)


def truncated_kernel(sigma: Function, delta: Function, symmetric: bool = False) -> Tensor:
    """Eqs. 2.3 and 2.4. The symmetric kernel is the mean of γ(x, x') and γ(x', x)."""

    def cut_off(scale: Tensor, horizon: Tensor) -> Tensor:
        return scale * torch.sigmoid(SHARPNESS * (horizon - OFFSETS.abs()))

    kernel = cut_off(sigma(NODES)[:, None], delta(NODES)[:, None])
    return (kernel + cut_off(_around_nodes(sigma), _around_nodes(delta))) / 2 if symmetric else kernel


def tempered_symbol(k: Tensor) -> Tensor:
    """The exact factor by which the tempered operator multiplies cos kx."""
    power = 2 * ORDER
    real_part = (TEMPERING**2 + k**2) ** ORDER * torch.cos(power * torch.atan(k / TEMPERING))
    symbol: Tensor = 2 * math.gamma(-power) * (real_part - TEMPERING**power)
    return symbol


def relative_errors(values: Tensor, reference: Tensor) -> Tensor:
    """The relative L2 error of each row."""
    errors: Tensor = (values - reference).norm(dim=-1) / reference.norm(dim=-1)
    return errors


def symbol_error() -> float:
    """The worst relative error of the discrete tempered operator on cos kx, for k from 1/2 to 4."""
    k = torch.tensor([[0.5], [1], [2], [4]], dtype=torch.float64)
    discrete = Action(lambda x: torch.cos(k * x))(tempered_kernel())
    return float(relative_errors(discrete, tempered_symbol(k) * torch.cos(k * NODES)).max())


def _cubic(x: Tensor) -> Tensor:
    """The Catmull-Rom interpolant of 1 at 0 and 0 at the other integers."""
    x = x.abs()
    return torch.where(x < 1, (1 - x) * (1 + x - 1.5 * x**2), (1 - x) * (2 - x).clamp(min=0) ** 2 / 2)


def solve_exterior(kernel: Tensor, sources: Tensor) -> Tensor:
    """Solve -L u = f in (-A, A) with u = 0 outside, for f (sources, nodes). u is cubic between the nodes."""
    cardinal = basis(_cubic, NODES[1:-1], _SPACING * _STRIDE)
    matrix = Action(lambda x: cardinal(x) * (x.abs() < HALF_DOMAIN))(kernel)[:, 1:-1]
    return torch.nn.functional.pad(torch.linalg.solve(-matrix, sources[:, 1:-1], left=False), (1, 1))
