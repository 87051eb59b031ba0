"""The command table, and the one place where an expected failure becomes a message."""

import sys

import typer

from pbpinn.errors import PbpinnError
from pbpinn_cli.export import export
from pbpinn_cli.map import potential_map
from pbpinn_cli.prepare import prepare
from pbpinn_cli.report import report
from pbpinn_cli.validate import validate
from pbpinn_cli.view import view

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _describe() -> None:
    """Solvation energies and electrostatic potentials of biomolecules, from a physics-informed network."""


app.command()(prepare)
app.command()(view)
app.command("map")(potential_map)
app.command()(export)
app.command()(report)
app.command()(validate)


def main() -> None:
    try:
        app()
    except (PbpinnError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
