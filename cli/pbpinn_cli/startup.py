"""Getting under way quickly: torch takes a second to import, and the other core can work meanwhile."""

import gc
import importlib
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pbpinn.errors import PbpinnError
from pbpinn.runtime import tune_torch

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Value = TypeVar("_Value")


def tune_process() -> None:
    """Settings that suit a short run of large arrays. They must precede the imports of NumPy and torch."""
    tune_torch()
    # NumPy's matrices are small here, and its idle threads would spin against torch's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects and no garbage.
    gc.set_threshold(200_000)


def while_importing(module: str, work: Callable[[], _Value]) -> _Value:
    """Do `work` in a forked child while this process imports a module. Only Linux forks safely."""
    if sys.platform != "linux" or module in sys.modules:
        return work()
    import multiprocessing

    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_send, args=(work, reader, writer), daemon=True)
    child.start()
    writer.close()
    importlib.import_module(module)
    try:
        outcome: _Value | Exception = reader.recv()
    except EOFError:
        raise PbpinnError("preparing the molecule was cut short, most likely for lack of memory") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _send(work: Callable[[], object], reader: "Connection", writer: "Connection") -> None:
    reader.close()
    try:
        try:
            writer.send(work())
        except (PbpinnError, OSError, MemoryError) as error:
            writer.send(error)
        except Exception as error:
            import traceback

            error.add_note(traceback.format_exc())
            writer.send(error)
    except (KeyboardInterrupt, BrokenPipeError):
        pass  # The parent has been stopped, and says so itself.
