import os
import sys

import numpy as np
import pytest
from PIL import Image

from pbpinn.errors import RenderError
from pbpinn.results.surface import write_surface
from pbpinn.training.history import History
from pbpinn_viz.curves import history_figure, plot_history
from pbpinn_viz.render import Renderer, render_comparison, render_result, render_surface, show_surface
from pbpinn_viz.view import View, view_scene

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="removes Linux's ways to draw")


@pytest.fixture
def folder(tmp_path, dipole):
    write_surface(tmp_path / "surface.vtp", dipole.surface, dipole.surface_potential)
    return tmp_path


def blueness(path):
    """Blue less red, in the part of the picture above the colour bar."""
    pixels = np.asarray(Image.open(path).convert("RGB"), int)
    pixels = pixels[: -len(pixels[0]) // 8]
    return pixels[..., 2] - pixels[..., 0]


def blue_lies_right_of_red(tints):
    (_, blue), (_, red) = np.nonzero(tints > 60), np.nonzero(tints < -60)
    assert min(len(blue), len(red)) > 0.03 * tints.size
    return blue.mean() > red.mean()


def test_a_warm_renderer_draws_a_result_quietly(folder, dipole, capfd):
    with Renderer(warm=True) as renderer:
        render_result(folder, dipole.history, renderer)
    blue_lies_right_of_red(blueness(folder / "surface.png"))
    strip = np.asarray(Image.open(folder / "surface.png"), int)[-175:]
    assert (strip[-125:].max(axis=2) < 60).sum() > 1000, "the bar's labels are missing"
    assert strip[30, 410, 0] > strip[30, 410, 2] and strip[30, 800].min() > 245 and strip[30, 1190, 2] > 150
    assert {path.name for path in folder.iterdir()} == {"surface.vtp", "surface.png", "loss.png"}
    assert capfd.readouterr() == ("", "")


def test_the_back_is_the_front_turned_round(tmp_path, dipole):
    with Renderer() as renderer:
        renderer.save(view_scene(dipole, View(sides=("front", "back"))), tmp_path / "sides.png", width=600)
    front, back = np.hsplit(blueness(tmp_path / "sides.png"), 2)
    assert blue_lies_right_of_red(front) != blue_lies_right_of_red(back)


@pytest.mark.parametrize("with_faces", [True, False])
def test_equal_potentials_compare_with_a_white_difference(tmp_path, dipole, with_faces):
    mesh = dipole.surface
    centroids = mesh.vertices[mesh.faces].mean(axis=1)
    values = dipole.potential(centroids)
    shape = (mesh.vertices, mesh.faces) if with_faces else (centroids, None)
    render_comparison(*shape, values, values, tmp_path / "both.png")
    ours, theirs, difference = np.hsplit(blueness(tmp_path / "both.png"), 3)
    assert blue_lies_right_of_red(ours) == blue_lies_right_of_red(theirs)
    assert np.abs(difference).max() < 40


@on_linux
def test_without_opengl_the_message_names_what_to_install(folder, dipole, monkeypatch, tmp_path_factory):
    broken = tmp_path_factory.mktemp("libraries")
    for name in ("libOSMesa.so", "libOSMesa.so.6", "libOSMesa.so.8"):
        (broken / name).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(broken), prepend=os.pathsep)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", os.devnull)
    with pytest.raises(RenderError, match="libegl1"):
        render_result(folder, dipole.history)
    assert {path.name for path in folder.iterdir()} == {"surface.vtp", "loss.png"}


@on_linux
def test_a_window_without_a_display_says_how_to_write_a_file(folder, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(RenderError, match=r"-o FILE\.png"):
        show_surface(folder)


def test_a_failure_in_the_child_keeps_its_own_message(tmp_path):
    with pytest.raises(RenderError, match=r"surface\.vtp is missing"):
        render_surface(tmp_path)


def test_the_curves_are_the_history(dipole):
    drawn = [axes.lines[0].get_ydata() for axes in history_figure(dipole.history).axes]
    np.testing.assert_array_equal(drawn, list(dipole.history.columns.values()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("losses", [[], [0.0], [np.nan, 1.0, 0.0]])
def test_short_and_zero_losses_plot_without_a_warning(tmp_path, losses):
    plot_history(History({"loss_flux": np.array(losses)}), tmp_path / "loss.png")
    assert np.asarray(Image.open(tmp_path / "loss.png")).shape[:2] == (540, 1200)
