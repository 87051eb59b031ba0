"""One linear Poisson-Boltzmann solve with pyddx. Runs under the Python that has pyddx, and needs no pbpinn.

    python ddx_solve.py ATOMS.txt EPS_IN EPS_OUT KAPPA       (rows of x, y, z, charge, radius)

Prints the solvation energy in kJ/mol. pyddx has no ion-free layer, and a vacuum inside, so the problem is scaled.
"""

import sys

import numpy as np
import pyddx

BOHR, HARTREE = 0.529177210903, 2625.499639

if __name__ == "__main__":
    atoms = np.loadtxt(sys.argv[1], ndmin=2)
    eps_in, eps_out, kappa = map(float, sys.argv[2:])
    centres, radii = atoms[:, :3].T / BOHR, np.maximum(atoms[:, 4], 0.1) / BOHR
    model = pyddx.Model(
        "lpb", centres, radii, eps_out / eps_in, kappa * BOHR, lmax=7, n_lebedev=194, n_proc=2, enable_force=False
    )
    monopoles = atoms[None, :, 3] / np.sqrt(4 * np.pi)
    source = model.multipole_electrostatics(monopoles, 1)
    state = pyddx.State(model, model.multipole_psi(monopoles), source["phi"], source["e"])
    state.fill_guess(1e-4)
    state.solve(1e-4)
    print(state.energy() * HARTREE / eps_in)
