"""`pbpinn report`: a result as one web page."""

from pathlib import Path
from typing import Annotated

import typer

from pbpinn_cli.view import Folder


def report(
    folder: Folder,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.html", help="Where to write.", show_default="DIR/report.html"),
    ] = None,
) -> None:
    """Write one offline HTML file with a rotatable surface, the energies and the training curves."""
    import pbpinn
    from pbpinn.files import require_suffix
    from pbpinn_viz.report import write_report

    result = pbpinn.load(folder)
    output = output or folder / "report.html"
    require_suffix(output, ".html", ".htm")
    write_report(output, result.summary, result.surface, result.surface_potential, result.history)
    print(output)
