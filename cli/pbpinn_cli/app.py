"""The command table, and the one place where an expected failure becomes a message."""

import sys

import typer

from pbpinn.errors import PbpinnError
from pbpinn_cli.prepare import prepare

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Solvation energies and electrostatic potentials of biomolecules, from a physics-informed network."""


app.command()(prepare)


def main() -> None:
    try:
        app()
    except (PbpinnError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
