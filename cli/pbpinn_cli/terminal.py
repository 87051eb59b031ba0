"""What the commands show while they work and when they end. Only results go to stdout."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pbpinn.errors import NotConvergedError


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


def print_json(summary: Mapping[str, Any]) -> None:
    print(json.dumps(summary, indent=2), flush=True)


@contextmanager
def training_display(as_json: bool) -> Iterator[Callable[[str, int, float], None] | None]:
    """A progress bar, if stderr is a terminal. With --json, a run that fails to converge still prints its summary."""
    try:
        if sys.stderr.isatty():
            with _progress_bar() as update:
                yield update
        else:
            yield None
    except NotConvergedError as error:
        if as_json:
            print_json(error.summary)
        raise


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(20), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("setting up the network", total=None)
        yield lambda stage, step, energy: bar.update(task, description=f"{stage}, step {step}: {energy:.1f} kJ/mol")


def size_and_charge(atoms: int, net_charge: float) -> str:
    return f"{atoms} atoms, net charge {round(net_charge, 3) + 0.0:+g} e"


def with_error(value: float, error: float) -> str:
    """As in "-5031 ± 14 kJ/mol": the error to two digits, and the value to match."""
    decimals = min(max(1 - int(f"{error:e}".partition("e")[2]), 0), 4)
    return f"{value:.{decimals}f} ± {error:.{decimals}f} kJ/mol"
