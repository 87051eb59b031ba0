"""Draws the figures of a study's report. Needs no display."""

from pathlib import Path

import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from pbpinn.studies.report import Figure, Map, Plot

_PANEL_INCHES = (4.8, 3.6)


def draw_figure(figure: Figure, path: Path) -> None:
    rows, columns = len(figure.rows), max(map(len, figure.rows))
    size = (max(columns * _PANEL_INCHES[0], 7), rows * _PANEL_INCHES[1] + 0.4)
    canvas = matplotlib.figure.Figure(size, layout="constrained")
    canvas.suptitle(figure.title)
    colours: dict[str, str] = {}
    for row, panels in enumerate(figure.rows):
        for column, panel in enumerate(panels):
            axes = canvas.add_subplot(rows, columns, row * columns + column + 1)
            axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            if isinstance(panel, Map):
                _draw_map(axes, panel)
            else:
                _draw_plot(axes, panel, colours)
    canvas.savefig(path, dpi=130)


def _draw_map(axes: Axes, panel: Map) -> None:
    norm, colours = (CenteredNorm(), "RdBu_r") if panel.signed else (None, "viridis")
    mesh = axes.pcolormesh(panel.x, panel.y, panel.values, norm=norm, cmap=colours, shading="gouraud")
    axes.figure.colorbar(mesh, ax=axes)


def _draw_plot(axes: Axes, plot: Plot, colours: dict[str, str]) -> None:
    """`colours` is shared by a figure's panels, so that a label keeps its colour."""
    for curve in plot.curves:
        if curve.style == "reference":
            axes.plot(curve.x, curve.y, "k--", linewidth=1, label=curve.label, zorder=3)
            continue
        colour = colours.setdefault(curve.label, f"C{len(colours)}") if len(plot.curves) > 1 else "C0"
        marker = "o" if curve.style == "markers" or len(curve.x) == 1 else None
        axes.plot(curve.x, curve.y, color=colour, marker=marker, linewidth=1.6, label=curve.label)
        if curve.band is not None:
            axes.fill_between(curve.x, *curve.band, color=colour, alpha=0.13, linewidth=0)
    axes.set(**{f"{axis}scale": "log" for axis in plot.log})
    axes.grid(alpha=0.25)
    entries = {str(line.get_label()): line for line in axes.lines}
    if len(entries) > 1:
        axes.legend(entries.values(), entries.keys(), fontsize="small")
