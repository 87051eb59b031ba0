"""Regenerate the APBS energies that `pbpinn validate lysozyme` extrapolates. Takes about five minutes and 8 GB."""

import json

from benchmarks.apbs import Apbs
from benchmarks.measure import molecule
from pbpinn_data import example

SPACINGS = (0.5, 0.4, 0.33, 0.25, 0.2, 0.17)

if __name__ == "__main__":
    atoms = molecule("1hel")
    stored = {
        "spacing_a": SPACINGS,
        "energy_kj_mol": [round(Apbs(spacing, threads=1).solve(atoms)[0], 1) for spacing in SPACINGS],
    }
    example("1hel").with_name("1hel_apbs.json").write_text(json.dumps(stored) + "\n")
    print(stored)
