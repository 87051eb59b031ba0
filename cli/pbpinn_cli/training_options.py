"""The training options, declared once for every command that trains."""

from typing import Annotated

import typer

from pbpinn.training.options import Norm, Optimizer, Schedule, Weighting

_PANEL = "Training"

WeightingOption = Annotated[
    Weighting,
    typer.Option(
        "--weighting",
        metavar="NAME",
        help=f"How the loss terms are weighted at each step: {', '.join(Weighting)}.",
        rich_help_panel=_PANEL,
    ),
]
OptimizerOption = Annotated[
    Optimizer,
    typer.Option(
        "--optimizer",
        metavar="NAME",
        help="lm (Levenberg-Marquardt, also spelled gauss-newton), adam or lbfgs.",
        rich_help_panel=_PANEL,
    ),
]
NormOption = Annotated[
    Norm,
    typer.Option(
        "--norm",
        metavar="NAME",
        help=f"The norm of each term's residuals: {', '.join(Norm)}. lm takes only mse.",
        rich_help_panel=_PANEL,
    ),
]
ScheduleOption = Annotated[
    Schedule | None,
    typer.Option(
        "--schedule",
        metavar="NAME",
        help="Adam's learning rate: piecewise (its default) or cyclical.",
        rich_help_panel=_PANEL,
    ),
]
StepsOption = Annotated[
    int | None,
    typer.Option(
        "--steps",
        help="The most steps to take. Decaying weights and learning rates run over them.",
        rich_help_panel=_PANEL,
    ),
]
SeedOption = Annotated[int, typer.Option("--seed", help="The seed of every random draw.", rich_help_panel=_PANEL)]
