"""The coloured surface as a model for 3D editors and printers."""

from pathlib import Path
from typing import Any

import numpy as np

from pbpinn.arrays import Floats
from pbpinn.files import atomic_file, require_suffix
from pbpinn.geometry.mesh import Mesh
from pbpinn.results.colours import colours

MODEL_SUFFIXES = (".ply", ".stl", ".glb", ".gltf")


def export_surface(path: Path, mesh: Mesh, potential: Floats, limit: float) -> None:
    """Write one file in Å. PLY holds the colours and the potential, glTF the colours, and STL only the shape."""
    from trimesh.exchange import gltf, ply, stl
    from trimesh.visual import ColorVisuals

    suffix = require_suffix(path, *MODEL_SUFFIXES)
    model, srgb = mesh.to_trimesh(), colours(potential, limit)
    if suffix == ".stl":
        data = stl.export_stl(model)
    elif suffix == ".ply":
        model.visual = ColorVisuals(model, vertex_colors=srgb)
        model.vertex_attributes["potential"] = potential.astype(np.float32)
        data = ply.export_ply(model, vertex_normal=True)
    else:
        # glTF's vertex colours are linear light, and its default material is metal.
        linear = (255 * ((srgb / 255 + 0.055) / 1.055) ** 2.4).round().astype(np.uint8)
        model.visual = ColorVisuals(model, vertex_colors=linear)
        if suffix == ".glb":
            data = gltf.export_glb(model.scene(), include_normals=True, tree_postprocessor=_make_matte)
        else:
            scene = model.scene()
            files = gltf.export_gltf(scene, include_normals=True, embed_buffers=True, tree_postprocessor=_make_matte)
            data = files["model.gltf"]
    with atomic_file(path) as scratch:
        scratch.write_bytes(data)


def _make_matte(tree: dict[str, Any]) -> None:
    tree["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": 0.6}}]
    tree["meshes"][0]["primitives"][0]["material"] = 0
