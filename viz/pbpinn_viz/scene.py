"""What a picture shows, as plain arrays: built in the caller's process and drawn in another."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pbpinn.arrays import Floats, Ints
from pbpinn.geometry.mesh import Mesh
from pbpinn.results.colours import colour_limit, touchable
from pbpinn.results.surface import read_surface
from pbpinn_viz.creases import split_at_creases

CAPTION = "Electrostatic potential (kT/e)"

SIDES = {
    "front": (2, 1, 1, 1),
    "back": (2, -1, 1, 1),
    "left": (0, -1, 1, 1),
    "right": (0, 1, 1, 1),
    "top": (1, 1, 2, -1),
    "bottom": (1, -1, 2, 1),
}
"""The molecule's axis and sign that point to the eye, then those that point up."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Triangles (n, 3), line segments (n, 2) or, without cells, dots; coloured by `potential` or else by `colour`."""

    points: Floats
    cells: Ints | None = None
    potential: Floats | None = None
    normals: Floats | None = None
    colour: str = "black"
    opacity: float = 1.0
    lit: bool = True


@dataclass(frozen=True, eq=False)
class Panel:
    """Layers seen along `frame`, whose rows point right, up and to the eye."""

    layers: list[Layer]
    frame: Floats
    title: str = ""


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels on one scale, over one colour bar from -limit to limit, if there is a limit."""

    panels: list[Panel]
    limit: float | None
    caption: str = CAPTION


def side_frame(points: Floats, side: str = "front") -> Floats:
    """The frame of a side. From the front, the longest axis lies across and the shortest points to the eye."""
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T[::-1]
    axes = axes * np.where(((offsets @ axes.T) ** 3).sum(axis=0) < 0, -1, 1)[:, None]
    axes[2] = np.cross(axes[0], axes[1])
    eye_axis, eye_sign, up_axis, up_sign = SIDES[side]
    eye, up = eye_sign * axes[eye_axis], up_sign * axes[up_axis]
    return np.array([np.cross(up, eye), up, eye])


def surface_layer(mesh: Mesh, potential: Floats) -> Layer:
    mesh, potential = split_at_creases(mesh, potential)
    return Layer(mesh.vertices, mesh.faces, potential, mesh.normals)


def saved_surface_scene(path: Path, limit: float | None = None) -> Scene:
    """The front of the surface in a .vtp file."""
    mesh, potential = read_surface(path)
    panel = Panel([surface_layer(mesh, potential)], side_frame(mesh.vertices))
    return Scene([panel], colour_limit(potential[touchable(mesh)], limit))


def comparison_scene(points: Floats, faces: Ints | None, ours: Floats, theirs: Floats, their_name: str) -> Scene:
    """Two potentials and their difference, given at the triangles' centroids, at their corners or at bare points."""
    if faces is not None and len(ours) == len(faces):
        counts = np.maximum(np.bincount(faces.ravel(), minlength=len(points)), 1)
        corners = faces.ravel()
        ours, theirs = (np.bincount(corners, np.repeat(values, 3), len(points)) / counts for values in (ours, theirs))
    frame = side_frame(points)
    shown = [("pbpinn", ours), (their_name, theirs), ("difference", ours - theirs)]
    return Scene([Panel([Layer(points, faces, values)], frame, title) for title, values in shown], colour_limit(theirs))
