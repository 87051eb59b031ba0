"""Levenberg-Marquardt: damped Gauss-Newton steps along the directions that the problem offers."""

from dataclasses import dataclass

import torch
from torch import Tensor

from pbpinn.errors import TrainingError
from pbpinn.training.optimiser import Optimiser
from pbpinn.training.options import Norm
from pbpinn.training.problem import Linearisation, Problem

_CHUNK_ENTRIES = 2**19
_MOST_REJECTIONS = 12


@dataclass(frozen=True)
class Damping:
    """The first μ of (H + μ D) step = -g. At 0, steps are Gauss-Newton's until one is rejected."""

    initial: float = 1e-3
    isotropic: bool = False
    """D is H's diagonal, so the directions' lengths do not matter; if isotropic, that diagonal's mean.

    Tanh networks want it isotropic: otherwise a saturated neuron's weights are barely damped and run away.
    """


TANH_DAMPING = Damping(1.0, isotropic=True)


def _normal_equations(jacobian: Tensor, residual: Tensor) -> tuple[Tensor, Tensor]:
    """JᵀJ / n and Jᵀr / n, in float64 without a float64 copy of a long J."""
    count, size = jacobian.shape
    gram = jacobian.new_zeros((size, size), dtype=torch.float64)
    slope = jacobian.new_zeros(size, dtype=torch.float64)
    rows = max(_CHUNK_ENTRIES // max(size, 1), 4 * size)
    for block, values in zip(jacobian.split(rows), residual.split(rows), strict=True):
        block = block.double()
        gram.addmm_(block.T, block, alpha=1 / count)
        slope.addmv_(block.T, values.double(), alpha=1 / count)
    return gram, slope


class _Model:
    """Each term's loss near the current parameters: L + 2 slope · step + step · gram · step."""

    def __init__(self, linearisation: Linearisation, residuals: dict[str, Tensor]) -> None:
        pairs = [_normal_equations(linearisation.jacobians[term], values) for term, values in residuals.items()]
        self.grams = torch.stack([gram for gram, _ in pairs])
        self.slopes = torch.stack([slope for _, slope in pairs])
        self.increments = linearisation.increments
        if not self.grams.diagonal(dim1=1, dim2=2).isfinite().all():
            raise TrainingError("Training broke down: the residuals' Jacobian is not finite.")


class LevenbergMarquardt(Optimiser):
    """Linearises once a step. The residuals that the problem computed last are always the current ones."""

    def __init__(self, problem: Problem, damping: Damping) -> None:
        super().__init__(problem, Norm.MSE)
        self._require_one_trial("lm")
        self._precision = torch.finfo(self.losses.dtype).eps
        # Below this, rounding in nearly dependent directions would be taken for signal.
        self._least_damping: float = max(self._precision**1.4, 1e-15)
        self._damping = max(damping.initial, self._least_damping)
        self._isotropic = damping.isotropic
        self._model: _Model | None = None

    def _linearised(self) -> _Model:
        if self._model is None:
            self._model = _Model(self._problem.linearise(self.residuals), self.residuals)
        return self._model

    def term_gradients(self) -> Tensor:
        return 2 * self._linearised().slopes

    def _solve(self, hessian: Tensor, slope: Tensor, longest: float) -> Tensor:
        """The damped step, with the damping raised until that is no longer than `longest`."""
        identity = torch.eye(len(slope), dtype=slope.dtype, device=slope.device)
        while True:
            factor, failed = torch.linalg.cholesky_ex(hessian.add(identity, alpha=self._damping))
            if not failed:
                step = -torch.cholesky_solve(slope[:, None], factor)[:, 0]
                if not step.norm() > longest:
                    return step
            self._damping *= 3

    def step(self, weights: Tensor) -> bool:
        model, self._model = self._linearised(), None
        weights = weights.double()
        hessian, slope = torch.tensordot(weights, model.grams, dims=1), weights @ model.slopes
        diagonal = hessian.diagonal().mean().expand_as(slope) if self._isotropic else hessian.diagonal()
        scale = torch.where(diagonal > 0, diagonal.rsqrt(), 0)
        hessian, slope = scale[:, None] * hessian * scale, scale * slope

        before = float(weights @ self.losses.double())
        start = [parameter.clone() for parameter in self._parameters]
        longest = torch.inf
        for _ in range(_MOST_REJECTIONS):
            step = self._solve(hessian, slope, longest)
            promised = -float(step @ (2 * slope + hessian @ step))
            if not promised > self._precision * before:
                break
            increments = model.increments((scale * step).to(start[0].dtype))
            for parameter, origin, increment in zip(self._parameters, start, increments, strict=True):
                torch.add(origin, increment, out=parameter)
            self._evaluate()
            after = float(weights @ self.losses.double())
            if after < before:
                gain = min((before - after) / promised, 1.0)
                self._damping = max(self._damping * max(0.1, 1 - (2 * gain - 1) ** 3), self._least_damping)
                return True
            longest = float(step.norm()) * (0.7 if after < 2 * before else 0.5 if after < 100 * before else 0.25)

        if longest < torch.inf:
            for parameter, origin in zip(self._parameters, start, strict=True):
                parameter.copy_(origin)
            self._evaluate()
        return False
