"""The surface and its potential in files: VTK's XML polydata, which a result folder holds."""

from pathlib import Path

import numpy as np

from pbpinn.arrays import Floats, Ints
from pbpinn.errors import InputError
from pbpinn.geometry.mesh import Mesh


def write_surface(path: Path, mesh: Mesh, potential: Floats) -> None:
    """Write a .vtp file with the point arrays `potential` (kT/e), `Normals` and `atom` (counted from 0).

    The file is a short header and the arrays' raw bytes, which is written in less time than VTK takes to import.
    """
    sections: dict[str, list[tuple[str, str, int, Floats | Ints]]] = {
        'PointData Scalars="potential" Normals="Normals"': [
            ("potential", "Float64", 1, potential),
            ("Normals", "Float32", 3, mesh.normals),
            ("atom", "Int32", 1, mesh.owners),
        ],
        "Points": [("Points", "Float64", 3, mesh.vertices)],
        "Polys": [
            ("connectivity", "Int32", 1, mesh.faces),
            ("offsets", "Int32", 1, 3 * np.arange(1, len(mesh.faces) + 1)),
        ],
    }
    lines = [
        '<?xml version="1.0"?>',
        '<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">',
        f'<PolyData><Piece NumberOfPoints="{len(mesh.vertices)}" NumberOfPolys="{len(mesh.faces)}">',
    ]
    data = bytearray()
    for section, arrays in sections.items():
        lines.append(f"<{section}>")
        for name, kind, components, values in arrays:
            lines.append(
                f'<DataArray Name="{name}" type="{kind}" NumberOfComponents="{components}" '
                f'format="appended" offset="{len(data)}"/>'
            )
            raw = np.asarray(values, np.dtype(kind.lower()).newbyteorder("<")).tobytes()
            data += len(raw).to_bytes(8, "little") + raw
        lines.append(f"</{section.split()[0]}>")
    lines.append('</Piece></PolyData>\n<AppendedData encoding="raw">_')
    with path.open("wb") as file:
        file.writelines(["\n".join(lines).encode(), data, b"\n</AppendedData>\n</VTKFile>\n"])


def read_surface(path: Path) -> tuple[Mesh, Floats]:
    """Read what `write_surface` wrote, also after another VTK program has saved it again."""
    from vtkmodules.vtkCommonCore import vtkObject
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    was_loud = vtkObject.GetGlobalWarningDisplay()
    vtkObject.GlobalWarningDisplayOff()
    reader.Update()
    vtkObject.SetGlobalWarningDisplay(was_loud)
    surface = reader.GetOutput()
    arrays = [surface.GetPointData().GetArray(name) for name in ("potential", "Normals", "atom")]
    if any(array is None for array in arrays) or surface.GetPolys().IsHomogeneous() != 3:
        raise InputError(f"{path} is missing, damaged or not a pbpinn surface; run `pbpinn solve` again")
    arrays += [surface.GetPoints().GetData(), surface.GetPolys().GetConnectivityArray()]
    potential, normals, owners, vertices, corners = (np.array(memoryview(array)) for array in arrays)
    return Mesh(vertices, corners.reshape(-1, 3), normals, owners), potential
