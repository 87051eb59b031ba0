from types import SimpleNamespace

import numpy as np
import pytest

from pbpinn.geometry.balls import Balls
from pbpinn.geometry.mesh import build_mesh
from pbpinn.training.history import History


@pytest.fixture(scope="session")
def dipole():
    """What the pictures use of a result, for charges +1 and -1 in two balls and a uniform dielectric."""
    balls, charges = Balls(np.array([[11.8, 5, -3], [8.2, 5, -3]]), np.array([2.3, 2.0])), np.array([14.0, -14.0])

    def potential(points):
        return (charges / np.linalg.norm(points[:, None] - balls.centres, axis=2)).sum(axis=1)

    def field(points):
        offsets = points[:, None] - balls.centres
        return (charges[:, None] * offsets / np.linalg.norm(offsets, axis=2, keepdims=True) ** 3).sum(axis=1)

    mesh, steps = build_mesh(balls.centres, balls.radii), np.arange(20.0)
    return SimpleNamespace(
        balls=balls,
        molecule=SimpleNamespace(positions=balls.centres),
        surface=mesh,
        surface_potential=potential(mesh.vertices),
        potential=potential,
        field=field,
        history=History({"loss_flux": 2**-steps, "weight_flux": 1 + steps % 2, "energy_kj_mol": 2**-steps - 80}),
    )
