"""The options that every solving command shares, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from pbpinn.physics.medium import Medium
from pbpinn.settings import DEFAULT_TOLERANCE, Device, Network, Settings, Surface
from pbpinn.training.options import Norm, Optimizer, TrainingOptions, Weighting
from pbpinn.units import WATER_RADIUS
from pbpinn_cli.structure_options import Chain, Drop, Forcefield, Ligand, Model, Ph, structure_options
from pbpinn_cli.training_options import (
    NormOption,
    OptimizerOption,
    ScheduleOption,
    SeedOption,
    StepsOption,
    WeightingOption,
)

Json = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]


def _physics(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Physics", **more)


def _training(text: str, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Training", **more)


def _settings(
    eps_in: Annotated[float, _physics("The solute's dielectric constant.")] = Medium.eps_in,
    eps_out: Annotated[float, _physics("The solvent's dielectric constant.")] = Medium.eps_out,
    salt: Annotated[float, _physics("The concentration of 1:1 salt.", metavar="mol/L")] = Medium.salt,
    ion_radius: Annotated[float, _physics("How far ions stay from the atoms.", metavar="Å")] = Medium.ion_radius,
    temperature: Annotated[float, _physics("The temperature.", metavar="K")] = Medium.temperature,
    linear: Annotated[bool, _physics("Solve the linearised equation.", "--linear")] = False,
    surface: Annotated[Surface, _physics("Van der Waals, solvent-excluded or solvent-accessible.")] = Surface.VDW,
    probe: Annotated[
        float | None, _physics("The solvent's radius, for ses and sas.", metavar="Å", show_default=str(WATER_RADIUS))
    ] = None,
    ph: Ph = None,
    forcefield: Forcefield = None,
    chain: Chain = None,
    model: Model = None,
    ligand: Ligand = None,
    drop: Drop = None,
    tolerance: Annotated[
        float | None,
        _training(
            "Grow the network until the energy's error estimate is under this fraction of it.",
            metavar="REL",
            show_default=str(DEFAULT_TOLERANCE),
        ),
    ] = None,
    network: Annotated[Network, _training("dense is the paper's network, for an ion or a few atoms.")] = Network.LOCAL,
    device: Annotated[Device, _training("auto takes a CUDA GPU if there is one.")] = Device.AUTO,
    weighting: WeightingOption = Weighting.NORMAL,
    optimizer: OptimizerOption = Optimizer.LM,
    norm: NormOption = Norm.MSE,
    schedule: ScheduleOption = None,
    steps: StepsOption = None,
    seed: SeedOption = 0,
) -> Settings:
    return Settings(
        Medium(eps_in, eps_out, salt, ion_radius, temperature, linear),
        TrainingOptions(weighting, optimizer, norm, schedule, steps, seed),
        structure_options(ph, forcefield, chain, model, ligand, drop),
        surface,
        probe,
        network,
        tolerance,
        device,
    )


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the shared options in place of the command's first parameter, `settings`, less any that it has itself."""
    _, *own = inspect.signature(command).parameters.values()
    taken = {parameter.name for parameter in own}
    shared = [parameter for name, parameter in inspect.signature(_settings).parameters.items() if name not in taken]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(_settings(**{parameter.name: given.pop(parameter.name) for parameter in shared}), **given)

    vars(run)["__signature__"] = inspect.Signature([*own, *shared])
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run
