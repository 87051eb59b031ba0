"""The weights Λ of the loss Σ Λ_i L_i. Equation numbers are those of Mills and Pozdnyakov (2022).

Losses and weights are shaped (terms, *trials); every trial has its own draws and its own memory.
"""

from collections.abc import Callable
from typing import assert_never

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.training.options import Weighting

NORMAL_SPREAD = 0.25
UNIFORM_HALF_WIDTH = 0.5
LRA_MEMORY = 0.9
RELOBRALO_MEMORY = 0.999
RELOBRALO_TEMPERATURE = 0.1
RELOBRALO_LOOKBACK_CHANCE = 0.001
LEAST_WEIGHT = 1e-3
"""A normal draw can be negative and a softmax can underflow, but eq. 21 needs every weight positive."""


def relative_progress(losses: Floats, earlier: Floats, temperature: float = 1.0) -> Floats:
    """Eq. 18, and eq. 19 without its factor: the softmax over the terms of L / (T L_earlier)."""
    ratios = np.divide(losses, earlier, out=np.ones_like(losses), where=earlier > 0) / temperature
    powers = np.exp(ratios - ratios.max(axis=0))
    shares: Floats = powers / powers.sum(axis=0)
    return shares


class Weigher:
    """Draws each step's weights, and remembers what the adaptive schemes need of the steps before."""

    def __init__(self, weighting: Weighting, steps: int, seed: int, initial_losses: Floats) -> None:
        self._weighting = weighting
        self._steps = steps
        self._random = np.random.default_rng(seed)
        self._initial_losses = self._last_losses = initial_losses
        self._last: Floats = np.ones_like(initial_losses)

    def draw(self, step: int, losses: Floats, gradients: Callable[[], Floats]) -> Floats:
        """The weights of `step`, counted from 0. Only LRA calls `gradients`, for (terms, *trials, parameters)."""
        self._last = np.maximum(self._propose(1 - step / self._steps, losses, gradients), LEAST_WEIGHT)
        self._last_losses = losses
        return self._last

    def _propose(self, remaining: float, losses: Floats, gradients: Callable[[], Floats]) -> Floats:
        match self._weighting:
            case Weighting.FIXED:
                return np.ones_like(losses)
            case Weighting.NORMAL:
                return self._normal(1.0)
            case Weighting.UNIFORM:
                return self._uniform(1.0)
            case Weighting.NORMAL_DECAY:
                return self._normal(remaining)
            case Weighting.UNIFORM_DECAY:
                return self._uniform(remaining)
            case Weighting.LRA:
                return self._annealed(np.abs(gradients()))
            case Weighting.SOFTADAPT:
                return relative_progress(losses, self._last_losses)
            case Weighting.RELOBRALO:
                return self._relobralo(losses)
            case Weighting.NORMAL_SOFTADAPT:
                return len(losses) * relative_progress(losses, self._last_losses) * self._normal(1.0)
            case _:
                assert_never(self._weighting)

    def _normal(self, width: float) -> Floats:
        """Eq. 25 at width 1, eq. 26 as the width falls to 0."""
        return self._random.normal(1, NORMAL_SPREAD * width, self._last.shape)

    def _uniform(self, width: float) -> Floats:
        return 1 + UNIFORM_HALF_WIDTH * width * self._random.uniform(-1, 1, self._last.shape)

    def _annealed(self, sizes: Floats) -> Floats:
        """Eqs. 16 and 17. The first term is the equation's and keeps weight 1; without a gradient, nothing moves."""
        largest, means = sizes[0].max(axis=-1), sizes.mean(axis=-1)
        targets = np.divide(largest, means, out=self._last.copy(), where=(means > 0) & (largest > 0))
        targets[0] = 1
        weights: Floats = LRA_MEMORY * self._last + (1 - LRA_MEMORY) * targets
        return weights

    def _relobralo(self, losses: Floats) -> Floats:
        """Eqs. 19 and 20."""
        since_start = len(losses) * relative_progress(losses, self._initial_losses, RELOBRALO_TEMPERATURE)
        since_last = len(losses) * relative_progress(losses, self._last_losses, RELOBRALO_TEMPERATURE)
        looks_back = self._random.random(losses.shape[1:]) < RELOBRALO_LOOKBACK_CHANCE
        return RELOBRALO_MEMORY * np.where(looks_back, since_start, self._last) + (1 - RELOBRALO_MEMORY) * since_last
