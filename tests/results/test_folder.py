import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pbpinn
from pbpinn import InputError, NotConvergedError
from pbpinn.results.tables import read_written_table, write_table

FIRST_FORMAT = Path(__file__).with_name("format_1")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def saved(peptide_result, tmp_path):
    peptide_result.save(tmp_path / "out")
    return tmp_path / "out"


def test_loading_gives_back_what_was_solved(peptide_result, saved):
    loaded, points = pbpinn.load(saved), peptide_result.molecule.positions + 0.9
    assert loaded.summary == peptide_result.summary
    assert loaded.settings == peptide_result.settings
    assert (loaded.potential(points) == peptide_result.potential(points)).all()
    assert (loaded.mesh.vertices == peptide_result.mesh.vertices).all()
    assert loaded.potential(loaded.surface.vertices) == pytest.approx(loaded.surface_potential)
    assert loaded.atoms["energy_kj_mol"] == pytest.approx(peptide_result.atoms["energy_kj_mol"])
    assert loaded.residues["residue_name"].tolist() == ["LYS", "VAL", "PHE", "GLY", "ARG", "CYS", "GLU"]
    assert loaded.residues["exposed_area_a2"].sum() == pytest.approx(loaded.mesh.area)
    assert loaded.potential(points[0]).shape == ()
    assert loaded.field(np.empty((0, 3))).shape == (0, 3)
    assert np.isfinite(loaded.field(loaded.molecule.positions)).all()


def test_the_samples_lie_inside_on_and_outside_the_surface(peptide_result):
    samples, balls = peptide_result.samples(), peptide_result.balls
    depths = {name: balls.deepest(points)[1] for name, points in samples.items()}
    assert depths["interior"].max() < 1
    assert depths["interface"] == pytest.approx(1, abs=1e-5)
    assert depths["outer"].min() > 1


def test_a_folder_of_the_first_format_opens_whole():
    result = pbpinn.load(FIRST_FORMAT)
    expected = np.loadtxt(FIRST_FORMAT / "probed.csv", delimiter=",", skiprows=1)
    assert result.potential(expected[:, :3]) == pytest.approx(expected[:, 3], rel=1e-5)
    assert result.field(expected[:, :3]) == pytest.approx(expected[:, 4:], rel=1e-4, abs=1e-5)
    assert result.potential(result.surface.vertices) == pytest.approx(result.surface_potential, abs=1e-5)
    assert result.atoms["energy_kj_mol"].sum() == pytest.approx(result.solvation_energy_kj_mol)
    assert len(result.history) == result.summary["steps"]
    assert len(result.molecule) == len(result.forces) == result.summary["atoms"]


def test_a_later_format_and_a_damaged_folder_are_refused(saved):
    (saved / "network.safetensors").write_bytes(b"\x80\x04cos\nsystem\n")
    with pytest.raises(InputError, match="damaged"):
        pbpinn.load(saved)
    summary = json.loads((saved / "summary.json").read_text())
    (saved / "summary.json").write_text(json.dumps(summary | {"format_version": 2}))
    with pytest.raises(InputError, match="upgrade"):
        pbpinn.load(saved)


def test_a_folder_that_is_not_ours_is_never_written(peptide_result, tmp_path):
    (tmp_path / "summary.json").write_text('{"format_version": 1}')
    for target in (tmp_path, tmp_path / "summary.json", tmp_path / "summary.json" / "below"):
        with pytest.raises(InputError, match="Choose another folder"):
            peptide_result.save(target)
    assert contents(tmp_path) == {"summary.json": b'{"format_version": 1}'}


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_solving_again_keeps_the_users_files_and_drops_stale_ones(platform, peptide_result, saved, monkeypatch):
    (saved / "figures").mkdir()
    for name in ("notes.txt", "figures/surface.png", "surface.png"):
        (saved / name).write_text("earlier")
    monkeypatch.setattr(sys, "platform", platform)
    replace(peptide_result, summary=peptide_result.summary | {"name": "new"}).save(saved)
    monkeypatch.undo()
    assert pbpinn.load(saved).summary["name"] == "new"
    assert {name for name, data in contents(saved).items() if data == b"earlier"} == {
        "notes.txt",
        "figures/surface.png",
    }
    assert list(saved.parent.iterdir()) == [saved]


def test_the_working_directory_can_be_filled_but_not_replaced(peptide_result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    peptide_result.save(".")
    assert pbpinn.load(".").summary == peptide_result.summary
    with pytest.raises(InputError, match="from inside it"):
        peptide_result.save(".")


def test_a_failed_run_is_recorded_only_where_there_is_no_answer(peptide, saved, tmp_path):
    before = contents(saved)
    for folder in (saved, tmp_path / "new"):
        with pytest.raises(NotConvergedError):
            pbpinn.solve(peptide, folder, steps=1)
    assert contents(saved) == before
    assert json.loads((tmp_path / "new/summary.json").read_text())["converged"] is False
    with pytest.raises(InputError, match="did not converge"):
        pbpinn.load(tmp_path / "new")


KILLED_WHILE_SAVING = """
import os, signal, sys
import pbpinn
folder, left = sys.argv[1], [int(sys.argv[2])]
result = pbpinn.load(folder)
result.summary["name"] = "new"
result.surface_potential[:] *= -1
def count(event, arguments):
    if event == "open" or event.startswith(("os.", "shutil.", "ctypes.")) and event != "os.kill":
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
result.save(folder)
"""


@pytest.mark.skipif(os.name != "posix", reason="uses SIGKILL")
def test_a_kill_at_any_moment_leaves_a_whole_result(saved):
    before, outcomes = contents(saved), set()
    for moment in range(1, 200, 3):
        status = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, saved, str(moment)]).returncode
        changed = {name for name, data in contents(saved).items() if data != before[name]}
        assert contents(saved).keys() == before.keys()
        assert not changed or {"summary.json", "surface.vtp"} <= changed
        outcomes.add((status, bool(changed)))
        if changed:
            break
    assert outcomes == {(-signal.SIGKILL, False), (-signal.SIGKILL, True)}


@given(st.lists(st.text("'=+-@1A(\",", min_size=1, max_size=4), min_size=1, max_size=5))
def test_labels_stay_text_in_a_spreadsheet_and_read_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    write_table({"name": np.array(names)}, path)
    with path.open(newline="") as file:
        for (cell,) in csv.reader(file):
            assert cell[0] not in "=+@" and (cell[0] != "-" or cell[1:].rstrip("A").isdigit())
    assert read_written_table(path)["name"].tolist() == names
