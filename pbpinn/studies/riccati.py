"""The Riccati problem, eq. 23 of Mills and Pozdnyakov, which ends just short of a singularity at t = 1.

y'' + 2 t y'² = 0,      y(0) = 2,      y'(0) = -1
"""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from pbpinn.networks.tanh import Jet, TanhNetwork
from pbpinn.studies.catalogue import Request
from pbpinn.studies.collocation import Collocation, Condition, Reference, train_and_test, training_plot
from pbpinn.studies.comparison import with_comparisons
from pbpinn.studies.report import Curve, Figure, Metric, Plot, Report

END = 0.99
LM_STEPS = 2500


def equation(y: Jet, t: Tensor) -> Tensor:
    return y.laplacian + 2 * t * y.slopes[0] ** 2


def problem(
    seed: int, count: int = 200, trials: tuple[int, ...] = (), dtype: torch.dtype = torch.float64, tapered: bool = True
) -> Collocation:
    """The points crowd towards the singularity. `tapered` multiplies the equation by the distance 1 - t from it.

    Both of the equation's terms grow to 5,000 at the end, so without the taper the last few points swamp the loss.
    """
    end = torch.tensor([END], dtype=dtype)
    network = TanhNetwork(0 * end, end, (10, 10), torch.Generator().manual_seed(seed), trials)
    t = END * torch.linspace(0, torch.pi / 2, count, dtype=dtype).sin()
    taper = 1 - t if tapered else 1
    points = t[:, None].expand(*trials, count, 1)
    conditions = {
        "equation": Condition(points, lambda y: taper * equation(y, t)),
        "value": Condition(points[..., :1, :], lambda y: y.value - 2),
        "slope": Condition(points[..., :1, :], lambda y: y.slopes[0] + 1),
    }
    return Collocation(network, conditions)


def reference() -> Reference:
    """Eq. 24, which is 2 - artanh t."""
    t = np.linspace(0, END, 1000)
    return Reference(t[:, None], 2 - np.arctanh(t))


def run(request: Request) -> Report:
    seed = request.options.seed
    single, test = problem(seed), reference()
    history = train_and_test(single, test, request.options, LM_STEPS)
    t, learned = test.points[:, 0], test.predict(single.network)
    solution = [Curve("network", t, learned), Curve("closed form", t, test.values, style="reference")]
    plots = [
        Plot("Solution", "t", "y", solution),
        Plot("Error", "t", "network - closed form", [Curve("error", t, learned - test.values)]),
        training_plot(history),
    ]
    report = Report(
        "riccati",
        "the closed form 2 - artanh t",
        [
            Metric("test_mse", float(test.mse(single.network)), "mean square error at 1,000 points", 1e-10),
            Metric("max_error", float(abs(learned - test.values).max()), "largest error there"),
        ],
        figures=[Figure("solution", "The Riccati equation", [plots])],
        settings=asdict(request.options) | {"steps": len(history)},
        history=history,
    )
    return with_comparisons(
        report, request, test, lambda trials: problem(seed, 64, (trials,), torch.float32, tapered=False)
    )
