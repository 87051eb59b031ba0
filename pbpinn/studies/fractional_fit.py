"""Learning the σ(x) and δ(x) with which the truncated operator acts most like the tempered one."""

from dataclasses import dataclass

import torch
from torch import Tensor

from pbpinn.errors import InputError
from pbpinn.networks.tanh import TanhNetwork
from pbpinn.studies import fractional_operators as operators
from pbpinn.training.history import History
from pbpinn.training.options import TrainingOptions
from pbpinn.training.problem import Linearisation, Residuals
from pbpinn.training.trainer import Step, train

BASIS_SCALE = 2.0
"""c"""
LEAST_HORIZON = 0.05
_FUNCTIONS = 32
_LBFGS_STEPS = 6


class Family:
    """32 random combinations of 10 copies of a shape, spread evenly over [-8, 8]."""

    def __init__(self, shape: operators.Function, generator: torch.Generator) -> None:
        self._basis = operators.basis(shape, torch.linspace(-8, 8, 10, dtype=torch.float64), BASIS_SCALE)
        self._coefficients = torch.randn(_FUNCTIONS, 10, generator=generator, dtype=torch.float64)
        self._action = operators.Action(self._basis)
        self.tempered = self.apply(operators.tempered_kernel())

    def values(self, x: Tensor) -> Tensor:
        return self._coefficients @ self._basis(x)

    def apply(self, kernel: Tensor) -> Tensor:
        return self._coefficients @ self._action(kernel)

    def errors(self, kernel: Tensor) -> Tensor:
        return operators.relative_errors(self.apply(kernel), self.tempered)

    def error(self, kernel: Tensor) -> float:
        """Eq. 4.2."""
        return float(self.errors(kernel.detach()).mean())


@dataclass(frozen=True)
class Variant:
    """The hidden layers of σ's and δ's networks. With none, the function is a constant."""

    sigma: tuple[int, ...] = (8, 8)
    delta: tuple[int, ...] = (8, 8)
    symmetric: bool = False


class _Coefficient:
    """A function of x that starts as the constant 1."""

    def __init__(self, hidden: tuple[int, ...], generator: torch.Generator) -> None:
        end = torch.tensor([operators.HALF_DOMAIN])
        self.network = TanhNetwork(-end, end, hidden, generator)
        self.network.layers(self.network.weights.detach())[-1][0].zero_()
        # Adam moves every output weight at once, which would throw a wide network onto δ's floor for good.
        self._width = hidden[-1] if hidden else None

    def __call__(self, x: Tensor) -> Tensor:
        inputs = x.float()[:, None]
        change: Tensor = self.network(inputs) * 8 / self._width if self._width else self.network(0 * inputs)
        return 1 + change.double()


class TruncatedOperator:
    """The trainer's problem. Its one term has the roots of the functions' errors, so that its MSE is eq. 4.2."""

    def __init__(self, variant: Variant, training: Family, seed: int) -> None:
        generator = torch.Generator().manual_seed(seed)
        self.sigma = _Coefficient(variant.sigma, generator)
        self._delta = _Coefficient(variant.delta, generator)
        self._symmetric = variant.symmetric
        self._training = training

    def delta(self, x: Tensor) -> Tensor:
        return self._delta(x).clamp(min=LEAST_HORIZON)

    def kernel(self) -> Tensor:
        return operators.truncated_kernel(self.sigma, self.delta, self._symmetric)

    def parameters(self) -> list[Tensor]:
        return [self.sigma.network.weights, self._delta.network.weights]

    def residuals(self) -> Residuals:
        return {"operator": self._training.errors(self.kernel()).sqrt()}

    def linearise(self, residuals: Residuals) -> Linearisation:
        raise InputError("Eq. 4.2 is a mean of norms, not a sum of squares, so Levenberg-Marquardt does not apply.")


def fit(operator: TruncatedOperator, tests: dict[str, Family], epochs: int) -> tuple[History, History]:
    """Adam, then L-BFGS. The errors on `tests` are logged by name, and play no part in training."""

    def log_errors(step: Step) -> None:
        if (step.budget - step.number) % max(step.budget // 50, 1) == 0:
            kernel = operator.kernel()
            step.log.update({name: family.error(kernel) for name, family in tests.items()})

    adam = train(operator, TrainingOptions("fixed", "adam"), epochs, log_errors)
    return adam.history, train(operator, TrainingOptions("fixed", "lbfgs"), _LBFGS_STEPS, log_errors).history
