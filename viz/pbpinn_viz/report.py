"""A result as one HTML file that needs no network, and no OpenGL to write."""

import base64
import gzip
import io
import json
from collections.abc import Mapping
from html import escape
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.files import atomic_file
from pbpinn.geometry.mesh import Mesh
from pbpinn.geometry.power import directions
from pbpinn.results.colours import SCALE, colour_limit, touchable
from pbpinn.training.history import History
from pbpinn_viz.creases import split_at_creases
from pbpinn_viz.curves import history_figure
from pbpinn_viz.scene import side_frame

_MOST_VERTICES = 800_000
"""Keeps the page to about 15 MB."""
_UNITS = {"_kj_mol": "kJ/mol", "_kt_e": "kT/e", "_e": "e", "_a": "Å", "_a2": "Å²"}
"""By the ends of the summary's keys."""
_LABELS = {
    "eps_in": "solute's dielectric constant",
    "eps_out": "solvent's dielectric constant",
    "salt": "salt (mol/L)",
    "ion_radius": "ion radius (Å)",
    "probe": "probe radius (Å)",
    "temperature": "temperature (K)",
    "ph": "pH",
    "net_charge": "net charge (e)",
    "solvation_energy_kj_mol": "polar solvation energy (kJ/mol)",
    "coulomb_energy_kj_mol": "Coulomb energy (kJ/mol)",
}


def write_report(path: Path, summary: Mapping[str, Any], mesh: Mesh, potential: Floats, history: History) -> None:
    """Every entry of the summary is shown: the energies first, then each of its groups as a table."""
    curves = io.BytesIO()
    history_figure(history).savefig(curves, format="svg", metadata={"Date": None})
    groups = {key: value for key, value in summary.items() if isinstance(value, dict | list)}
    energies = {key: value for key, value in summary.items() if key.endswith("_kj_mol") and key not in groups}
    run = {key: value for key, value in summary.items() if key not in {*groups, *energies, "program", "kind", "name"}}
    sections = {"energies": energies, "structure": groups.pop("structure", {}), "run": run} | groups
    files = resources.files("pbpinn_viz")
    page = Template((files / "report.html").read_text(encoding="utf-8")).substitute(
        title=escape(summary["name"]),
        gradient=", ".join("rgb({} {} {})".format(*colour) for colour in SCALE),
        sections="\n".join(
            f"<section><h2>{_label(name).capitalize()}</h2>{_html(rows)}</section>"
            for name, rows in sections.items()
            if rows
        ),
        curves=base64.b64encode(curves.getvalue()).decode(),
        surface=_packed(mesh, potential),
        viewer=(files / "viewer.js").read_text(encoding="utf-8"),
    )
    with atomic_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _packed(mesh: Mesh, potential: Floats) -> str:
    """What viewer.js unpacks: face corners as differences, potentials, then points and normals seen from the front."""
    limit, frame = colour_limit(potential[touchable(mesh)]), side_frame(mesh.vertices)
    mesh, potential = (coarsened if len(mesh.vertices) > _MOST_VERTICES else split_at_creases)(mesh, potential)
    points = mesh.vertices @ frame.T
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    radius = np.linalg.norm(points, axis=1).max()
    arrays = [
        np.diff(mesh.faces.ravel(), prepend=0).astype("<i4"),
        potential.clip(-6e4, 6e4).astype("<f2"),
        np.rint(32767 * points / radius).astype("<i2"),
        np.rint(127 * mesh.normals @ frame.T).astype("i1"),
    ]
    data = gzip.compress(b"".join(array.tobytes() for array in arrays), compresslevel=4, mtime=0)
    return json.dumps(
        {
            "vertices": len(points),
            "corners": mesh.faces.size,
            "limit": limit,
            "extent": (np.abs(points[:, :2]).max(axis=0) / radius).tolist(),
            "scale": (SCALE / 255).ravel().tolist(),
            "data": base64.b64encode(data).decode(),
        }
    )


def coarsened(mesh: Mesh, potential: Floats, count: int = _MOST_VERTICES // 2) -> tuple[Mesh, Floats]:
    """About `count` vertices: those in one cell of a grid are merged into their mean."""
    cells = ((mesh.vertices - mesh.vertices.min(axis=0)) / np.sqrt(mesh.vertex_areas().sum() / count)).astype(int)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    _, first, group, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    columns = (*mesh.vertices.T, *mesh.normals.T, potential)
    means = np.column_stack([np.bincount(group, column) / sizes for column in columns])
    faces = group[mesh.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return Mesh(means[:, :3], faces, directions(means[:, 3:6]), mesh.owners[first]), means[:, 6]


def _label(key: str) -> str:
    words = key
    for suffix, unit in _UNITS.items():
        if key.endswith(suffix):
            words = f"{key.removesuffix(suffix)} ({unit})"
            break
    return escape(_LABELS.get(key) or words.replace("_", " "))


def _html(value: Any) -> str:
    match value:
        case dict() if value:
            rows = (f"<tr><th>{_label(key)}</th><td>{_html(item)}</td></tr>" for key, item in value.items())
            return f"<table>{''.join(rows)}</table>"
        case [dict() as first, *_]:
            cells = {key: "".join(f"<td>{_html(item.get(key))}</td>" for item in value) for key in first}
            return f"<table>{''.join(f'<tr><th>{_label(key)}</th>{row}</tr>' for key, row in cells.items())}</table>"
        case list() if value:
            return f"<ul>{''.join(f'<li>{_html(item)}</li>' for item in value)}</ul>"
        case dict() | list() | None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.1f}" if abs(value) >= 1000 else f"{value:.5g}"
    return escape(str(value))
