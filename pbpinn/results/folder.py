"""Replacing a folder of results in one step, and only ever a folder that is ours."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pbpinn.errors import InputError

SUMMARY = "summary.json"
FORMAT_VERSION = 1
_PROGRAM = "pbpinn"
_CURRENT_FOLDER, _RENAME_EXCHANGE = -100, 2


def header(kind: str) -> dict[str, Any]:
    """The first entries of every summary, which mark its folder as ours."""
    return {"program": _PROGRAM, "kind": kind, "format_version": FORMAT_VERSION}


def write_summary(summary: Mapping[str, Any], folder: Path) -> None:
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def read_summary(folder: Path, kind: str) -> dict[str, Any] | None:
    """The summary, if the folder holds a result of this kind."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    ours = isinstance(summary, dict) and summary.get("program") == _PROGRAM and summary.get("kind") == kind
    return summary if ours else None


def holds_result(folder: Path, kind: str) -> bool:
    """False for a new or an empty folder. Refuses one that is not ours."""
    used = folder.is_dir() and any(folder.iterdir())
    if used and read_summary(folder, kind) is None:
        raise InputError(f"{folder} is not empty and holds no `pbpinn {kind}` result. Choose another folder with -o")
    return used


def require_writable(folder: Path, kind: str) -> None:
    """Refuse, before any work is spent, a place where `replacing` could not put a result."""
    folder = folder.resolve()
    holder = next(path for path in (folder, *folder.parents) if path.exists())
    if not holder.is_dir():
        raise InputError(f"cannot write to {folder}: {holder} is a file. Choose another folder with -o")
    replaced = holds_result(folder, kind)
    if replaced and (folder.is_mount() or Path.cwd().is_relative_to(folder)):
        raise InputError(f"the result in {folder} cannot be replaced from inside it, or as a mount. Use another -o")
    if not all(os.access(path, os.W_OK) for path in (holder, folder.parent if replaced else holder)):
        raise InputError(f"you may not write to {holder}. Choose another folder with -o")


@contextmanager
def replacing(folder: Path, kind: str, own: Collection[str]) -> Iterator[Path]:
    """A scratch folder that takes the place of `folder` if the block ends without an error.

    Files whose names are not in `own` are the user's, and are kept.
    """
    require_writable(folder, kind)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # An empty folder may be the user's working directory or a mount, so it is filled, not replaced.
    empty = folder.exists() and not any(folder.iterdir())
    scratch = (folder if empty else folder.parent) / f".pbpinn-{os.urandom(4).hex()}"
    scratch.mkdir()
    try:
        yield scratch
        if empty:
            for path in sorted(scratch.iterdir(), key=lambda path: path.name == SUMMARY):
                path.rename(folder / path.name)
        elif folder.exists():
            require_writable(folder, kind)
            shutil.copytree(
                folder,
                scratch,
                symlinks=True,
                ignore=lambda parent, _: own if Path(parent) == folder else (),
                dirs_exist_ok=True,
            )
            _exchange(scratch, folder)
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _exchange(new: Path, old: Path) -> None:
    """Swap two folders: in one system call on Linux, else through a third name that holds the old one whole."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap is None or swap(_CURRENT_FOLDER, bytes(new), _CURRENT_FOLDER, bytes(old), _RENAME_EXCHANGE):
        aside = old.with_name(f"{old.name}{new.name}")
        old.rename(aside)
        try:
            new.rename(old)
        except BaseException:
            aside.rename(old)
            raise
        aside.rename(new)
