"""`pbpinn view`: draw a result again, without training."""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `pbpinn solve` wrote.", show_default=False)]
Range = Annotated[
    float | None,
    typer.Option(
        "--range", metavar="KT/E", help="Full red and full blue lie this far from 0.", show_default="from the data"
    ),
]


def view(
    folder: Folder,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.png", help="Write a picture.", show_default="a window"),
    ] = None,
    limit: Range = None,
    sides: Annotated[
        str, typer.Option(metavar="LIST", help="One panel for each of front,back,left,right,top,bottom; or all.")
    ] = "front",
    outside: Annotated[
        bool, typer.Option("--outside", help="Colour by the potential 1.4 Å outside the surface, as ChimeraX does.")
    ] = False,
    plane: Annotated[
        str | None, typer.Option("--slice", metavar="PLANE", help="Draw a cut: middle, x, y, z, or as in z=12.5.")
    ] = None,
    isosurface: Annotated[
        float | None, typer.Option(metavar="KT/E", help="Add the surfaces where the potential is ± this.")
    ] = None,
    field_lines: Annotated[int, typer.Option(metavar="N", help="Add this many field lines; try 300.")] = 0,
    samples: Annotated[
        bool, typer.Option("--samples", help="Draw the interior, interface and outer training points.")
    ] = False,
    width: Annotated[int, typer.Option(metavar="PIXELS", min=200, max=6000, help="The picture's width.")] = 1600,
) -> None:
    """Draw a result in a window or as a PNG picture."""
    import pbpinn
    from pbpinn.files import require_suffix
    from pbpinn_viz.render import Renderer, require_display
    from pbpinn_viz.scene import SIDES
    from pbpinn_viz.view import View, view_scene

    chosen = tuple(SIDES) if sides.lower() == "all" else tuple(sides.lower().replace(",", " ").split())
    options = View(chosen, limit, outside, plane and plane.lower().replace(" ", ""), isosurface, field_lines, samples)
    if output is not None:
        require_suffix(output, ".png")
    with Renderer(warm=output is not None) as renderer:
        result = pbpinn.load(folder)
        if output is None:
            require_display()
            renderer.show(view_scene(result, options))
        else:
            renderer.save(view_scene(result, options), output, width)
            print(output)
