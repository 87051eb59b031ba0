"""Time Burgers and Riccati beside DeepXDE: how soon does pbpinn reach the error that DeepXDE ends with?

    pip install deepxde
    python -m benchmarks.versus_deepxde [burgers] [riccati]

DeepXDE follows its own Burgers example: three layers of 20, 15,000 Adam steps at 1e-3, then L-BFGS with its defaults.
Both run in float64 on one thread, with the same residuals and the same test points. Times are CPU seconds for set-up
and training; pbpinn's include measuring its error after every step. Exits with 1 unless pbpinn needs at most half.
"""

import argparse
import contextlib
import importlib
import os
import sys
import time
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pbpinn.studies import burgers, riccati
from pbpinn.studies.burgers_reference import DURATION, LENGTH, VISCOSITY
from pbpinn.studies.collocation import Reference
from pbpinn.training.levenberg import TANH_DAMPING
from pbpinn.training.options import TrainingOptions
from pbpinn.training.trainer import train


def burgers_data(dde: Any) -> Any:
    def residual(x: Tensor, u: Tensor) -> Any:
        u_x, u_t = (dde.grad.jacobian(u, x, j=axis) for axis in (0, 1))
        return u_t + u * u_x - VISCOSITY * dde.grad.hessian(u, x, i=0, j=0)

    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(0, LENGTH), dde.geometry.TimeDomain(0, DURATION))
    conditions = [
        dde.icbc.DirichletBC(domain, lambda x: 0, lambda x, on_wall: on_wall),
        dde.icbc.IC(domain, lambda x: np.exp(-((x[:, :1] - LENGTH / 2) ** 2)), lambda x, at_start: at_start),
    ]
    return dde.data.TimePDE(domain, residual, conditions, num_domain=2540, num_boundary=80, num_initial=160)


def riccati_data(dde: Any) -> Any:
    def residual(t: Tensor, y: Tensor) -> Any:
        return (1 - t) * (dde.grad.hessian(y, t) + 2 * t * dde.grad.jacobian(y, t) ** 2)

    domain = dde.geometry.TimeDomain(0, riccati.END)
    conditions = [
        dde.icbc.IC(domain, lambda t: 2, lambda t, at_start: at_start),
        dde.icbc.OperatorBC(domain, lambda t, y, _: dde.grad.jacobian(y, t) + 1, lambda t, _: t[0] == 0),
    ]
    points = riccati.END * np.sin(np.linspace(0, np.pi / 2, 200))[:, None]
    return dde.data.TimePDE(domain, residual, conditions, anchors=points)


def run_deepxde(name: str, test: Reference) -> tuple[float, float]:
    """Its final test MSE, and its seconds."""
    os.environ["DDE_BACKEND"] = "pytorch"
    with contextlib.redirect_stdout(sys.stderr):
        dde = importlib.import_module("deepxde")
        dde.config.set_default_float("float64")
        dde.config.set_random_seed(0)
        start = time.process_time()
        data = {"burgers": burgers_data, "riccati": riccati_data}[name](dde)
        model = dde.Model(data, dde.nn.FNN([test.points.shape[1], 20, 20, 20, 1], "tanh", "Glorot normal"))
        model.compile("adam", lr=1e-3)
        model.train(iterations=15_000)
        model.compile("L-BFGS")
        model.train()
        seconds = time.process_time() - start
    return float(np.mean((model.predict(test.points)[:, 0] - test.values) ** 2)), seconds


def run_pbpinn(study: ModuleType, test: Reference, target: float) -> tuple[float, float]:
    """The run of `pbpinn validate`, cut short once it reaches `target`."""
    start = time.process_time()
    problem = study.problem(0)
    train(problem, TrainingOptions(), study.LM_STEPS, lambda _: bool(test.mse(problem.network) <= target), TANH_DAMPING)
    return float(test.mse(problem.network)), time.process_time() - start


def main() -> None:
    studies = {"burgers": burgers, "riccati": riccati}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="STUDY", help="burgers or riccati; both by default")
    names = parser.parse_args().names or list(studies)
    if not set(names) <= set(studies):
        parser.error("the studies are burgers and riccati")
    torch.set_num_threads(1)
    passed = True
    for name in names:
        test = studies[name].reference()
        their_error, their_seconds = run_deepxde(name, test)
        our_error, our_seconds = run_pbpinn(studies[name], test, their_error)
        passed &= our_error <= their_error and our_seconds <= their_seconds / 2
        print(
            f"{name}: DeepXDE {their_error:.1e} in {their_seconds:.1f} s, "
            f"pbpinn {our_error:.1e} in {our_seconds:.1f} s ({our_seconds / their_seconds:.1%} of the time)",
            flush=True,
        )
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
