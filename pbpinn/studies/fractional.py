"""The study of Olson et al.: how closely a learned truncated operator can stand in for the tempered one."""

from dataclasses import dataclass

import numpy as np
import torch

from pbpinn.studies import fractional_operators as operators
from pbpinn.studies.catalogue import Request
from pbpinn.studies.fractional_fit import BASIS_SCALE, Family, TruncatedOperator, Variant, fit
from pbpinn.studies.fractional_operators import NODES
from pbpinn.studies.report import Cell, Curve, Figure, Metric, Plot, Report, Table
from pbpinn.training.history import History

EPOCHS = 500
_DEFAULT, _CONSTANT_DELTA = "8 × 2", "5 × 2, constant δ"
_VARIANTS = {
    _DEFAULT: Variant(),
    "16 × 4": Variant((16,) * 4, (16,) * 4),
    "32 × 8": Variant((32,) * 8, (32,) * 8),
    "128 × 16": Variant((128,) * 16, (128,) * 16),
    _CONSTANT_DELTA: Variant((5, 5), ()),
    "constant σ and δ": Variant((), ()),
    "8 × 2, symmetric": Variant(symmetric=True),
}
_SOURCES = {"1": torch.ones_like(NODES), "cos 2x": torch.cos(2 * NODES)}
_METRICS = {
    "training_error": ("eq. 4.2 on the training functions", None),
    "test_error": ("on other combinations of bumps", 0.085),
    "cross_error": ("on combinations of hats", 0.11),
    "adam_test_error": ("test_error before L-BFGS", None),
    "exterior_error": ("between the solutions of -Lu = 1, u = 0 outside", None),
}


@dataclass(frozen=True, eq=False)
class _Fitted:
    operator: TruncatedOperator
    history: History
    errors: dict[str, float]


def _solutions(kernel: torch.Tensor) -> torch.Tensor:
    return operators.solve_exterior(kernel, torch.stack(list(_SOURCES.values())))


def _train(variant: Variant, training: Family, tests: dict[str, Family], request: Request) -> _Fitted:
    operator = TruncatedOperator(variant, training, request.options.seed)
    adam, lbfgs = fit(operator, tests, request.epochs or EPOCHS)
    kernel = operator.kernel()
    errors = {name: family.error(kernel) for name, family in {"training_error": training, **tests}.items()}
    errors["adam_test_error"] = float(adam["test_error"][-1])
    exterior = operators.relative_errors(_solutions(kernel), _solutions(operators.tempered_kernel()))
    errors["exterior_error"] = float(exterior[0])
    return _Fitted(operator, History.concatenate([adam, lbfgs]), errors)


def _six_panels(name: str, title: str, fitted: _Fitted, tests: dict[str, Family], test: str) -> Figure:
    """The layout of the paper's figures 5.1 to 5.3."""
    x, operator, family = NODES.numpy(), fitted.operator, tests[test]
    tempered, truncated = family.tempered[0].numpy(), family.apply(operator.kernel())[0].numpy()

    def function(title: str, symbol: str, values: torch.Tensor) -> Plot:
        return Plot(title, "x", symbol, [Curve(symbol, x, values.numpy())])

    def progress(title: str, column: str) -> Plot:
        errors = fitted.history[column]
        logged = np.flatnonzero(np.isfinite(errors))
        curve = Curve("error", logged + 1.0, 100 * errors[logged])
        return Plot(title, "step (Adam, then L-BFGS)", "error (%)", [curve])

    actions = [
        Curve("truncated", x, truncated),
        Curve("tempered", x, tempered, style="reference"),
        Curve("difference", x, truncated - tempered),
    ]
    upper = [
        function("Learned horizon", "δ", operator.delta(NODES)),
        function("Learned scale", "σ", operator.sigma(NODES)),
        function("A test function", "u", family.values(NODES)[0]),
    ]
    lower = [progress("Training error", "loss_operator"), progress("Test error", test)]
    return Figure(name, title, [upper, [*lower, Plot("The operators on that function", "x", "Lu", actions)]])


def _exterior_figure(fitted: _Fitted) -> Figure:
    x = NODES.numpy()
    pairs = zip(_solutions(fitted.operator.kernel()), _solutions(operators.tempered_kernel()), strict=True)
    plots = [
        Plot(
            f"f = {source}",
            "x",
            "u",
            [Curve("truncated", x, truncated.numpy()), Curve("tempered", x, tempered.numpy(), style="reference")],
        )
        for source, (truncated, tempered) in zip(_SOURCES, pairs, strict=True)
    ]
    return Figure("exterior", "Solutions of -Lu = f in (-5, 5), with u = 0 outside", [plots])


@torch.no_grad()
def run(request: Request) -> Report:
    generator = torch.Generator().manual_seed(request.options.seed)
    training = Family(operators.bump, generator)
    tests = {"test_error": Family(operators.bump, generator), "cross_error": Family(operators.hat, generator)}
    fits = {}
    for name in _VARIANTS if request.study else [_DEFAULT]:
        if request.study:
            request.progress(f"fractional: {name}")
        fits[name] = _train(_VARIANTS[name], training, tests, request)

    fitted, tables = fits[_DEFAULT], []
    figures = [
        _six_panels("bumps", "Trained and tested on bumps", fitted, tests, "test_error"),
        _six_panels("hats", "Trained on bumps, tested on hats", fitted, tests, "cross_error"),
        _exterior_figure(fitted),
    ]
    if request.study:
        figures.append(_six_panels("constant_delta", "δ as a constant", fits[_CONSTANT_DELTA], tests, "test_error"))
        rows: list[list[Cell]] = [[name, *(each.errors[key] for key in _METRICS)] for name, each in fits.items()]
        tables.append(Table("networks", "Relative errors by network (width × depth)", ("network", *_METRICS), rows))
    return Report(
        "fractional",
        "the tempered operator, itself checked against its Fourier symbol",
        [
            *(Metric(name, fitted.errors[name], meaning, bound) for name, (meaning, bound) in _METRICS.items()),
            Metric("symbol_error", operators.symbol_error(), "the tempered operator on cos kx, k ≤ 4", 1e-3),
        ],
        tables,
        figures,
        settings={
            "lambda": operators.TEMPERING,
            "c": BASIS_SCALE,
            "A": operators.HALF_DOMAIN,
            "s": operators.ORDER,
            "epochs": request.epochs or EPOCHS,
            "seed": request.options.seed,
        },
        history=fitted.history,
    )
