"""The power |x - c|² - r² of points against balls: negative in a ball, so its least value tells in from out."""

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.balls import Balls

_FRAME = np.array([[7.1, 7.0, 6.9], [7.2, -7.3, -7.0], [-6.8, 7.4, -7.1], [-7.5, -6.7, 7.2]])
"""A tetrahedron well around the unit ball, with no symmetry."""


class PowerTree:
    """With a fourth coordinate √(R² - r²) on each centre, the ball of least power is the nearest neighbour."""

    def __init__(self, balls: Balls) -> None:
        self._balls = balls
        self._largest = float(balls.radii.max())
        self._tree = KDTree(np.column_stack([balls.centres, np.sqrt(self._largest**2 - balls.radii**2)]))

    def power(self, points: Floats, limit: float) -> Floats:
        """The least power of each point, or infinity where that is over `limit`."""
        bound = np.sqrt(max(self._largest**2 + limit, 0))
        distances, _ = self._tree.query(np.pad(points, ((0, 0), (0, 1))), distance_upper_bound=bound)
        return np.asarray(distances**2 - self._largest**2)

    def nearest(self, points: Floats) -> Ints:
        """The ball whose sphere is nearest to each point (or that it is deepest in), of the three of least power."""
        ranks = np.arange(1, min(3, len(self._balls)) + 1)
        near = np.asarray(self._tree.query(np.pad(points, ((0, 0), (0, 1))), k=ranks)[1])
        gaps = lengths(points[:, None] - self._balls.centres[near]) - self._balls.radii[near]
        return np.asarray(near[np.arange(len(near)), gaps.argmin(axis=1)])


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
