"""Getting under way quickly: torch takes a second to import, and the other core can work meanwhile."""

import gc
import importlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import BinaryIO, NoReturn, TypeVar

from pbpinn.errors import PbpinnError
from pbpinn.runtime import tune_torch

_Value = TypeVar("_Value")


def tune_process() -> None:
    """Settings that suit a short run of large arrays. They must precede the imports of NumPy and torch."""
    tune_torch()
    # NumPy's matrices are small here, and its idle threads would spin against torch's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects and no garbage.
    gc.set_threshold(200_000)


def while_importing(work: Callable[[], _Value], *modules: str) -> _Value:
    """Do `work` in a forked child while this process imports modules. Only Linux forks safely."""
    if sys.platform != "linux" or all(module in sys.modules for module in modules):
        return work()
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as reader, os.fdopen(writing, "wb") as writer:
        if not (child := os.fork()):
            reader.close()
            _send_and_exit(work, writer)
        writer.close()
        try:
            for module in modules:
                importlib.import_module(module)
            outcome: _Value | Exception = pickle.load(reader)
        except (EOFError, pickle.UnpicklingError):
            raise PbpinnError("preparing the molecule was cut short, most likely for lack of memory") from None
        finally:
            os.kill(child, signal.SIGKILL)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _send_and_exit(work: Callable[[], object], writer: BinaryIO) -> NoReturn:
    """The parent reports any failure, and an interrupt."""
    try:
        try:
            outcome = work()
        except Exception as error:
            error.add_note(traceback.format_exc())
            outcome = error
        pickle.dump(outcome, writer, protocol=5)
        writer.flush()
    finally:
        os._exit(0)
