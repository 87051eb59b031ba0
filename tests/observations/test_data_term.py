import shutil
from dataclasses import replace

import numpy as np
import pytest

import pbpinn
from pbpinn import InputError
from pbpinn.observations.pygbe import read_pygbe
from pbpinn.structure.pqr import read_pqr
from pbpinn_data import example

SAME_PHYSICS = {"linear": True, "ion_radius": 0}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(example("kirkwood_pygbe"), tmp_path / "run")


def test_the_example_fits_under_its_own_physics(folder):
    summary = pbpinn.solve(folder / "kirkwood.pqr", pygbe=folder, **SAME_PHYSICS).summary
    assert summary["data"] == {"source": "kirkwood-series-phi.txt", "points": 1280, "differences": []}
    assert summary["data_misfit"] < 0.01
    assert summary["settings"]["weighting"] == "normal-decay"


def test_other_physics_is_named_and_the_data_pull_the_answer(folder, distance):
    options = {"eps_in": 4, "eps_out": 70, "salt": 0.05, "surface": "sas", "probe": 0.3}
    pulled, free = (pbpinn.solve(folder / "kirkwood.pqr", pygbe=data, **options) for data in (folder, None))
    named = [text.partition(":")[0] for text in pulled.summary["data"]["differences"]]
    assert named == ["solute dielectric", "solvent dielectric", "salt", "Stern layer", "surface", "equation"]
    (sheet,) = read_pygbe(folder).sheets
    data, points = 7042.94 * sheet.potentials, sheet.centroids * 4.31 / 3.98
    assert distance(pulled.potential(points), data) < 0.7 * distance(free.potential(points), data)


def test_data_can_replace_the_dense_networks_boundary(folder):
    result = pbpinn.solve(folder / "kirkwood.pqr", pygbe=folder, network="dense", boundary=False, **SAME_PHYSICS)
    assert "data" in result.history.terms
    assert "far_field" not in result.history.terms
    assert result.summary["data_misfit"] < 0.02


def test_slivers_and_surfaces_with_one_value_are_left_out(folder):
    (before,), phi = read_pygbe(folder).sheets, next(folder.glob("output/*"))
    with (folder / "geometry/sphere.face").open("a") as faces:
        faces.write("1 1 2\n1 2 643\n")  # The first has no area, and no number. The second is a sliver.
    with (folder / "geometry/sphere.vert").open("a") as vertices:
        np.savetxt(vertices, [before.vertices[0] + 1e-6])
    config = folder / "kirkwood.config"
    config.write_text("FILE geometry/sphere neumann_surface\r\n" + config.read_text())
    potential, slope = np.loadtxt(phi).reshape(2, -1)
    np.savetxt(phi, np.r_[np.ones(1281), potential, 99, slope, 99])
    wall, after = read_pygbe(folder).sheets
    assert wall.potentials is None
    assert after.potentials == pytest.approx(before.potentials)


def test_a_run_that_does_not_belong_is_refused(folder):
    molecule = read_pqr(folder / "kirkwood.pqr")
    with pytest.raises(InputError, match=r"another frame.*charges are typically"):
        pbpinn.solve(replace(molecule, positions=molecule.positions + 3), pygbe=folder)
    vertices = folder / "geometry/sphere.vert"
    np.savetxt(vertices, np.loadtxt(vertices) + 1)
    with pytest.raises(InputError, match=r"another frame.*cuts"):
        pbpinn.solve(molecule, pygbe=folder)
    phi = next(folder.glob("output/*"))
    np.savetxt(phi, np.loadtxt(phi)[:-5])
    with pytest.raises(InputError, match=r"wrong length: 2555 numbers.* need 2560"):
        pbpinn.solve(molecule, pygbe=folder)
    phi.unlink()
    with pytest.raises(InputError, match="run PyGBe on it first"):
        pbpinn.solve(molecule, pygbe=folder)


def test_a_table_inside_and_outside_and_in_another_frame(peptide, peptide_result, tmp_path):
    points = peptide.positions.mean(axis=0) + np.random.default_rng(0).normal(0, 5, (400, 3))
    balls = peptide_result.balls
    points = points[balls.sides(points) == balls.sides(points, skin=0.5)]
    table = np.c_[points, peptide_result.potential(points)]
    np.savetxt(tmp_path / "data.csv", table, delimiter=";", header="x;y;z;potential", comments="")
    result = pbpinn.solve(peptide, data=tmp_path / "data.csv")
    assert result.summary["data_misfit"] < 0.01
    assert result.solvation_energy_kj_mol == pytest.approx(peptide_result.solvation_energy_kj_mol, rel=2e-3)
    np.savetxt(tmp_path / "moved.txt", table + np.array([7, 0, 0, 0]))
    with pytest.raises(InputError, match="another frame"):
        pbpinn.solve(peptide, data=tmp_path / "moved.txt")
