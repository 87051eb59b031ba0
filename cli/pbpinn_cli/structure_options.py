"""The options of every command that reads a structure."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pbpinn.errors import InputError
from pbpinn.structure.options import DEFAULT_FORCEFIELD, FORCEFIELDS, StructureOptions

_PANEL = "Structure"

Source = Annotated[str, typer.Argument(metavar="FILE", help="A PDB, mmCIF or PQR file, gzipped or not, or a PDB ID.")]
Ph = Annotated[
    float | None,
    typer.Option("--ph", help="Protonate for this pH with PROPKA, not in the usual states.", rich_help_panel=_PANEL),
]
Forcefield = Annotated[
    str | None,
    typer.Option(
        "--forcefield",
        metavar="NAME",
        help=f"Charges and radii: {', '.join(FORCEFIELDS)}.",
        show_default=DEFAULT_FORCEFIELD,
        rich_help_panel=_PANEL,
    ),
]
Chain = Annotated[
    list[str] | None,
    typer.Option("--chain", metavar="A,B", help="Keep only these chains.", rich_help_panel=_PANEL),
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="N|all",
        help="Which model to use; 'all' joins the models of an assembly.",
        show_default="1",
        rich_help_panel=_PANEL,
    ),
]
Ligand = Annotated[
    list[Path] | None,
    typer.Option("--ligand", metavar="FILE.mol2", help="Parameters for a ligand; repeatable.", rich_help_panel=_PANEL),
]
Drop = Annotated[
    list[str] | None,
    typer.Option("--drop", metavar="NAME,NAME", help="Remove residues with these names.", rich_help_panel=_PANEL),
]


def structure_options(
    ph: float | None = None,
    forcefield: str | None = None,
    chain: list[str] | None = None,
    model: str | None = None,
    ligand: list[Path] | None = None,
    drop: list[str] | None = None,
) -> StructureOptions:
    """The library's options, from the command line's. Each alias above defaults to None."""
    return StructureOptions(
        ph=ph,
        forcefield=forcefield,
        chains=split_names("--chain", chain),
        model=_model(model),
        ligands=tuple(ligand or ()),
        drop=split_names("--drop", drop),
    )


def split_names(option: str, values: list[str] | None) -> tuple[str, ...]:
    """`--chain A,B` and `--chain A --chain B` mean the same."""
    names = tuple(name for value in values or () for name in value.replace(",", " ").split())
    if values and not names:
        raise InputError(f"{option} needs a name")
    return names


def _model(value: str | None) -> int | Literal["all"] | None:
    if value is None:
        return None
    if value.lower() == "all":
        return "all"
    if not value.isdecimal():
        raise InputError(f"--model must be a number from 1 up, or 'all', got {value!r}")
    return int(value)
