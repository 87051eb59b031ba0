"""PyMOL and ChimeraX scripts that open a structure with its map and colour the surface."""

import os
from pathlib import Path

from pbpinn.files import atomic_file
from pbpinn.units import WATER_RADIUS


def write_scripts(map_path: Path, structure: Path, limit: float) -> list[Path]:
    """Write MAP.pml and MAP.cxc. They name the files relative to themselves, so the folders can move together."""
    folder = map_path.parent.resolve()
    try:
        relative = os.path.relpath(structure.resolve(), folder)
    except ValueError:  # on another Windows drive
        relative = str(structure.resolve())
    written = []
    for suffix, script in ((".pml", _pymol), (".cxc", _chimerax)):
        written.append(map_path.with_name(map_path.name + suffix))
        with atomic_file(written[-1]) as scratch:
            scratch.write_text(script(Path(relative).as_posix(), map_path.name, limit), encoding="utf-8")
    return written


def _pymol(structure: str, map_name: str, limit: float) -> str:
    """The names go through Python, because PyMOL's own language has no way to quote every character."""
    return f"""\
# The surface, coloured by the potential (kT/e) {WATER_RADIUS} A outside it. Run: pymol THIS_FILE
set normalize_ccp4_maps, off
python
import os, pymol
pbpinn_folder = os.path.dirname(os.path.abspath(pymol.__script__))
cmd.load(os.path.join(pbpinn_folder, {structure!a}), "molecule")
cmd.load(os.path.join(pbpinn_folder, {map_name!a}), "potential")
python end
ramp_new scale, potential, [{-limit:g}, 0, {limit:g}], [red, white, blue]
set surface_mode, 1, molecule
set surface_color, scale, molecule
set surface_ramp_above_mode, 1, molecule
show_as surface, molecule
bg_color white
orient molecule
"""


def _chimerax(structure: str, map_name: str, limit: float) -> str:
    return f"""\
# The surface, coloured by the potential (kT/e) {WATER_RADIUS} A outside it. Open this file in a new ChimeraX session.
open {_quoted(structure)}
open {_quoted(map_name)}
volume #2 hide
surface #1
color electrostatic #1 map #2 palette red:white:blue range {-limit:g},{limit:g} offset {WATER_RADIUS} key true
set bgColor white
view
"""


def _quoted(name: str) -> str:
    """A ChimeraX string. The leading ./ keeps a name such as pdb:x from being taken for a database entry."""
    name = name if Path(name).is_absolute() else f"./{name}"
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in name)
    return f'"{"".join(escaped)}"'
