"""Settings that torch reads from the environment when it is first imported. The user's own always win."""

import os
import sys


def tune_torch() -> None:
    """Does nothing once torch is loaded."""
    if "torch" in sys.modules:
        return
    # Huge pages for large tensors spare most page faults.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Training is thousands of short parallel operations. If another program holds a core, threads that spin for
    # OpenMP's default of milliseconds after each make it tens of times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
