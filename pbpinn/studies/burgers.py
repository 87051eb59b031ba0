"""Burgers' equation with a shock, eq. 22 of Mills and Pozdnyakov."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from pbpinn.networks.tanh import Jet, TanhNetwork
from pbpinn.studies.burgers_reference import DURATION, LENGTH, VISCOSITY, cole_hopf, method_of_lines
from pbpinn.studies.catalogue import Request
from pbpinn.studies.collocation import Collocation, Condition, Reference, train_and_test, training_plot
from pbpinn.studies.comparison import with_comparisons
from pbpinn.studies.report import Curve, Figure, Map, Metric, Plot, Report

X = np.linspace(0, LENGTH, 401)
TIMES = np.linspace(0, DURATION, 51)
LM_STEPS = 300


def equation(u: Jet) -> Tensor:
    """u_t + u u_x - ν u_xx, over inputs (x, t)."""
    u_x, u_t = u.slopes
    return u_t + u.value * u_x - VISCOSITY * u.laplacian


def problem(
    seed: int,
    hidden: Sequence[int] = (12, 12, 12),
    counts: tuple[int, int, int] = (4096, 128, 64),
    trials: tuple[int, ...] = (),
    dtype: torch.dtype = torch.float64,
) -> Collocation:
    """`counts` are the points of the equation, the initial condition and the walls. Each trial has its own."""
    generator = torch.Generator().manual_seed(seed)
    corner = torch.tensor([LENGTH, DURATION], dtype=dtype)
    network = TanhNetwork(0 * corner, corner, hidden, generator, trials)

    def shifted_sobol(count: int) -> Tensor:
        shift = torch.rand(*trials, 1, 2, generator=generator, dtype=dtype)
        return (torch.quasirandom.SobolEngine(2).draw(count, dtype=dtype) + shift) % 1 * corner

    inner, start, walls = map(shifted_sobol, counts)
    start[..., 1] = 0
    walls[..., 0] = LENGTH * (walls[..., 0] > LENGTH / 2)
    bump = torch.exp(-((start[..., 0] - LENGTH / 2) ** 2))
    conditions = {
        "equation": Condition(inner, equation),
        "initial": Condition(start, lambda u: u.value - bump),
        "boundary": Condition(walls, lambda u: u.value),
    }
    return Collocation(network, conditions)


def reference() -> Reference:
    return Reference(np.stack(np.meshgrid(X, TIMES), -1).reshape(-1, 2), method_of_lines(len(X), TIMES).ravel())


def run(request: Request) -> Report:
    seed = request.options.seed
    single, test = problem(seed), reference()
    history = train_and_test(single, test, request.options, LM_STEPS)
    learned, true = (values.reshape(len(TIMES), -1) for values in (test.predict(single.network), test.values))
    disagreement = max(abs(cole_hopf(X, TIMES[row]) - true[row]).max() for row in range(5, len(TIMES), 5))

    shown = (0, 15, 50)
    profiles = [Curve(f"t = {TIMES[row]:g}", X, learned[row]) for row in shown]
    profiles += [Curve("SciPy", X, true[row], style="reference") for row in shown]
    maps = [Map("Network u", "x", "t", X, TIMES, learned), Map("Error", "x", "t", X, TIMES, learned - true, True)]
    plots = [Plot("Profiles", "x", "u", profiles), training_plot(history)]
    report = Report(
        "burgers",
        "SciPy's method of lines, itself checked against the Cole-Hopf solution",
        [
            Metric("test_mse", float(test.mse(single.network)), "mean square error on a 401 × 51 grid", 1e-6),
            Metric("max_error", float(abs(learned - true).max()), "largest error there"),
            Metric("reference_error", float(disagreement), "largest gap between the two references", 1e-4),
        ],
        figures=[Figure("solution", "Burgers' equation", [maps, plots])],
        settings=asdict(request.options) | {"steps": len(history)},
        history=history,
    )
    return with_comparisons(
        report, request, test, lambda trials: problem(seed, (8, 8, 8, 8), (640, 32, 16), (trials,), torch.float32)
    )
