"""Example structures that ship with pbpinn."""

from pathlib import Path

from pbpinn.errors import InputError


def example(name: str) -> Path:
    """The bundled file or folder called `name`, with or without its extension: `example("1hel")`."""
    files = sorted(path for path in Path(__file__).parent.iterdir() if path.stem.lstrip("_") == path.stem)
    for path in files:
        if name.lower() in (path.name, path.stem):
            return path
    raise InputError(f"no example is called {name!r}; there is: {', '.join(path.name for path in files)}")
