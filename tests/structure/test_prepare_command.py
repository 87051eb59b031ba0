"""`pbpinn prepare`, and what preparing a structure does to the program that asks for it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from pbpinn.errors import InputError
from pbpinn.structure.pqr import format_pqr, read_pqr, write_pqr
from pbpinn_cli.prepare import prepare

app = typer.Typer()
app.command()(prepare)


def _run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def test_summary_notes_and_file(bench, tmp_path):
    output = tmp_path / "new" / "dna.pqr.gz"
    result = _run(
        bench.entries / "1LCD.pdb.gz", "-o", output, "--json", "--chain", "B,C", "--model", "2", "--drop", "na"
    )
    summary, molecule = json.loads(result.stdout), read_pqr(output)
    assert (summary["atoms"], summary["net_charge"]) == (len(molecule), molecule.net_charge) == (697, -20)
    assert summary["structure"]["atoms_out"] == 697
    assert "note: Using model 2 of 3" in result.stderr


def test_the_input_is_never_overwritten(bench, plain):
    source = bench.write(format_pqr(plain), ".pqr")
    link = bench.folder / "link.pqr"
    link.symlink_to(source)
    for output, message in ((source, "input"), (link, "input"), (bench.folder, "folder"), ("other.pdb", "must end in")):
        with pytest.raises(InputError, match=message):
            _run(source, "-o", output, "--drop", "LYS")
    assert source.read_text() == format_pqr(plain)


def test_a_failed_write_leaves_the_earlier_file(tmp_path, plain, monkeypatch):
    def fill_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.pqr").write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(InputError, match="No space"):
        write_pqr(plain, tmp_path / "out.pqr")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("kind", "unwanted"), [("pqr", "torch scipy Bio pdb2pqr requests"), ("pdb", "torch scipy")])
def test_imports_are_light_and_leave_warnings_alone(bench, plain, kind, unwanted):
    source = bench.write(format_pqr(plain) if kind == "pqr" else bench.peptide(1, 2) + bench.peptide(5, 6), f".{kind}")
    script = f"""
import sys, warnings
from pbpinn_cli.app import app
app(["prepare", {str(source)!r}, "-o", {str(bench.folder / "light.pqr")!r}], standalone_mode=False)
assert not set({unwanted.split()}) & set(sys.modules)
warnings.warn("still heard")
"""
    stderr = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert next(line for line in stderr.splitlines() if not line.startswith("note:")).endswith("still heard")
