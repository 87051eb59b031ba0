"""The power diagram of a set of balls, and the vector helpers of the surface code."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.balls import Balls

_FRAME = np.array([[7.1, 7.0, 6.9], [7.2, -7.3, -7.0], [-6.8, 7.4, -7.1], [-7.5, -6.7, 7.2]])
"""A tetrahedron well around the unit ball, with no symmetry."""


def regular_triangulation(balls: Balls) -> tuple[Ints, Floats]:
    """The weighted Delaunay tetrahedra, and the point of equal power to the four balls of each.

    Four far points, numbered after the balls, enclose them, so flat and tiny sets need no special care.
    """
    middle = balls.centres.mean(axis=0)
    scale = (lengths(balls.centres - middle) + balls.radii).max()
    points = np.vstack([(balls.centres - middle) / scale, _FRAME])
    lifted = np.column_stack([points, dots(points, points) - np.pad(balls.radii / scale, (0, 4)) ** 2])
    try:
        hull = ConvexHull(lifted)
    except QhullError:  # many balls with nearly the same point of equal power
        hull = ConvexHull(lifted, qhull_options="QJ")
    lower = hull.equations[:, 3] < 0
    planes = hull.equations[lower]
    return hull.simplices[lower].astype(int), middle - scale * planes[:, :3] / (2 * planes[:, 3:4])


def dots(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...k,...k->...", a, b))


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def directions(vectors: Floats) -> Floats:
    """Unit vectors; that of a zero vector is along x."""
    nudged = vectors + np.array([1e-100, 0, 0])
    return np.asarray(nudged / lengths(nudged)[..., None])
