"""`pbpinn example`: where the bundled inputs are."""

from typing import Annotated

import typer

import pbpinn_data


def example(name: Annotated[str, typer.Argument(help="1hel, or kirkwood_pygbe.")] = "1hel") -> None:
    """Print the path of a bundled example, as in: pbpinn solve "$(pbpinn example)"."""
    print(pbpinn_data.example(name))
