"""A differential equation imposed on a tanh network at fixed points, as a problem for the trainer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pbpinn.arrays import Floats
from pbpinn.networks.tanh import Jet, TanhNetwork
from pbpinn.studies.report import Curve, Plot
from pbpinn.training.history import History
from pbpinn.training.levenberg import TANH_DAMPING
from pbpinn.training.options import Optimizer, TrainingOptions
from pbpinn.training.problem import Linearisation, Residuals
from pbpinn.training.trainer import Step, train

CHECKPOINTS = 40


class Condition(NamedTuple):
    """One loss term: its points (*trials, n, inputs), and its residual there."""

    points: Tensor
    residual: Callable[[Jet], Tensor]


class Collocation:
    def __init__(self, network: TanhNetwork, conditions: dict[str, Condition]) -> None:
        self.network = network
        self._conditions = conditions
        self._counts = [points.shape[-2] for points, _ in conditions.values()]
        self._lifted = network.lift(torch.cat([points for points, _ in conditions.values()], -2))

    def parameters(self) -> list[Tensor]:
        return [self.network.weights]

    def residuals(self) -> Residuals:
        parts = self.network.channels(self._lifted).split(self._counts, -1)
        return {
            term: condition.residual(Jet.from_channels(part))
            for (term, condition), part in zip(self._conditions.items(), parts, strict=True)
        }

    def linearise(self, residuals: Residuals) -> Linearisation:
        parts = self._lifted.split(self._counts, -1)
        jacobians = {
            term: self.network.jacobian(condition.residual, lifted)
            for (term, condition), lifted in zip(self._conditions.items(), parts, strict=True)
        }
        return Linearisation(jacobians, lambda step: [step])


@dataclass(frozen=True, eq=False)
class Reference:
    """Points (n, inputs) and the reference there. It is only ever measured against, never trained on."""

    points: Floats
    values: Floats

    def predict(self, network: TanhNetwork) -> Floats:
        with torch.no_grad():
            values: Floats = network(torch.from_numpy(self.points).to(network.weights)).double().numpy()
        return values

    def mse(self, network: TanhNetwork) -> Floats:
        """The paper's test MSE, for each trial."""
        errors: Floats = ((self.predict(network) - self.values) ** 2).mean(axis=-1)
        return errors


def train_and_test(problem: Collocation, test: Reference, options: TrainingOptions, lm_steps: int) -> History:
    """Train for a fixed budget, and log `test_mse` at `CHECKPOINTS` steps that end with the last."""

    def log_error(step: Step) -> None:
        if (step.budget - step.number) % max(step.budget // CHECKPOINTS, 1) == 0:
            step.log["test_mse"] = test.mse(problem.network)

    steps = {Optimizer.ADAM: 10_000, Optimizer.LBFGS: 200}.get(options.optimizer, lm_steps)
    return train(problem, options, steps, log_error, TANH_DAMPING).history


def training_plot(history: History) -> Plot:
    steps = np.arange(1.0, len(history) + 1)
    curves = [Curve(f"{term} loss", steps, history[f"loss_{term}"]) for term in history.terms]
    if "test_mse" in history.columns:
        logged = np.isfinite(history["test_mse"])
        curves.append(Curve("test MSE", steps[logged], history["test_mse"][logged], style="reference"))
    return Plot("Training", "step", "", curves, log="y")
