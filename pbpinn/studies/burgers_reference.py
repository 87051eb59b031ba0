"""Burgers' problem, eq. 22 of Mills and Pozdnyakov, solved without a network in two independent ways.

u_t + u u_x = ν u_xx,      u(x, 0) = exp(-(x - L/2)²),      u(0, t) = u(L, t) = 0
"""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import erf, softmax

from pbpinn.arrays import Floats

VISCOSITY = 0.01
LENGTH = 8.0
DURATION = 5.0


def method_of_lines(count: int, times: Floats, refinement: int = 4) -> Floats:
    """u (times, count) at evenly spaced x: fourth-order differences on a finer grid, integrated by SciPy."""
    x, spacing = np.linspace(0, LENGTH, (count - 1) * refinement + 1, retstep=True)
    first = np.array([-1, 8, 0, -8, 1]) / (12 * spacing)
    second = np.array([-1, 16, -30, 16, -1]) / (12 * spacing**2)

    def rate(_: float, u: Floats) -> Floats:
        mirrored = np.concatenate([[-u[0], 0], u, [0, -u[-1]]])  # u is odd about both ends
        diffusion, advection = np.convolve(mirrored, second, "valid"), np.convolve(mirrored**2 / 2, first, "valid")
        change: Floats = VISCOSITY * diffusion - advection
        return change

    start = np.exp(-((x[1:-1] - LENGTH / 2) ** 2))
    solution = solve_ivp(rate, (0, DURATION), start, t_eval=times, rtol=1e-7, atol=1e-9)
    return np.pad(solution.y.T, ((0, 0), (1, 1)))[:, ::refinement]


def cole_hopf(x: Floats, time: float) -> Floats:
    """The exact solution on the whole line, for time > 0. The walls move it by about 1e-6."""
    sources = np.linspace(-2, LENGTH + 2, 2401)
    travelled = x[:, None] - sources
    action = np.sqrt(np.pi) / 2 * erf(sources - LENGTH / 2) + travelled**2 / (2 * time)
    u: Floats = (softmax(-action / (2 * VISCOSITY), axis=1) * travelled).sum(axis=1) / time
    return u
