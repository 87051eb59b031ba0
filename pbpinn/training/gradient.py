"""The optimisers that follow the loss's gradient, from autograd: Adam and L-BFGS."""

import math

import torch
from torch import Tensor

from pbpinn.training.optimiser import Optimiser
from pbpinn.training.options import Norm, Schedule
from pbpinn.training.problem import Problem

_HIGH_RATE, _MIDDLE_RATE, _LOW_RATE = 1e-2, 2e-3, 5e-4
_CYCLE = 250
LBFGS_ITERATIONS = 50
"""The iterations in one L-BFGS step, all under one draw of the weights."""


def learning_rate(schedule: Schedule, step: int, steps: int) -> float:
    """The rates of the paper's figures 7 and 8. Its drops, at 2,000 and 8,000 of 10,000, scale with `steps`."""
    if schedule is Schedule.CYCLICAL:
        return _HIGH_RATE - (_HIGH_RATE - _LOW_RATE) * abs(1 - 2 * (step % _CYCLE) / _CYCLE)
    return _HIGH_RATE if 5 * step < steps else _MIDDLE_RATE if 5 * step < 4 * steps else _LOW_RATE


class _GradientOptimiser(Optimiser):
    def __init__(self, problem: Problem, norm: Norm) -> None:
        for parameter in problem.parameters():
            parameter.requires_grad_(True)
        super().__init__(problem, norm)

    def _gradients(self, weights: Tensor, *, keep_graph: bool = False) -> tuple[Tensor, ...]:
        return torch.autograd.grad(
            self.losses, self._parameters, weights, retain_graph=keep_graph, materialize_grads=True
        )

    def _backward(self, weights: Tensor) -> None:
        for parameter, gradient in zip(self._parameters, self._gradients(weights), strict=True):
            parameter.grad = gradient.contiguous()

    def term_gradients(self) -> Tensor:
        trials = self.losses.shape[1:]
        rows = []
        for term in range(len(self.losses)):
            only = torch.zeros_like(self.losses)
            only[term] = 1
            rows.append(torch.cat([part.reshape(*trials, -1) for part in self._gradients(only, keep_graph=True)], -1))
        return torch.stack(rows)


class Adam(_GradientOptimiser):
    """Adam with the paper's constants. It acts entry by entry, so a batch of trials stays independent."""

    def __init__(self, problem: Problem, norm: Norm, schedule: Schedule, steps: int) -> None:
        super().__init__(problem, norm)
        self._rates = (learning_rate(schedule, step, steps) for step in range(steps))
        self._adam = torch.optim.Adam(self._parameters, eps=1e-7, fused=True)

    def step(self, weights: Tensor) -> bool:
        self._backward(weights)
        self._adam.param_groups[0]["lr"] = next(self._rates)
        self._adam.step()
        self._evaluate()
        return True


class Lbfgs(_GradientOptimiser):
    """L-BFGS. Its curvature pairs describe one weighted loss, so they are dropped when the weights change."""

    def __init__(self, problem: Problem, norm: Norm) -> None:
        super().__init__(problem, norm)
        self._require_one_trial("lbfgs")
        self._restart(torch.ones_like(self.losses))

    def _restart(self, weights: Tensor) -> None:
        self._weights = weights
        # torch ignores curvature below a fixed size, so the loss is handed to it in units of its value now.
        self._unit = self._total(weights) or 1.0
        self._lbfgs = torch.optim.LBFGS(
            self._parameters,
            max_iter=LBFGS_ITERATIONS,
            max_eval=3 * LBFGS_ITERATIONS,
            tolerance_grad=0,
            tolerance_change=1e-14,
            history_size=50,
            line_search_fn="strong_wolfe",
        )

    def _total(self, weights: Tensor) -> float:
        return float(weights @ self.losses.detach())

    def _closure(self) -> float:
        self._evaluate()
        total = self._total(self._weights) / self._unit
        if math.isfinite(total) and total < 1e6:
            self._backward(self._weights / self._unit)
            return total
        self._lbfgs.zero_grad()  # An overflow is shown to the line search as a high plateau, to back away from.
        return 1e6

    def step(self, weights: Tensor) -> bool:
        before = self._total(weights)
        if not torch.equal(weights, self._weights) or before < 1e-4 * self._unit:
            self._restart(weights)
        self._lbfgs.step(self._closure)
        self._evaluate()
        return not self._total(weights) >= before
