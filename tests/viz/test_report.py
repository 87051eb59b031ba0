import json
import re
import shutil
import subprocess

import pytest

from pbpinn_viz.report import coarsened, write_report

SUMMARY = {
    "solvation_energy_kj_mol": -4567.89,
    "name": "<i>1abc</i>",
    "levels": [{"degree": 4}, {"degree": 7}],
    "structure": {"removed": {"<b>HOH</b>": 3}, "notes": ["dropped </script><script>alert(1)</script> $viewer"]},
}

# Reports where the red and the blue pixels are, before and after a drag that turns the surface half round.
DRIVER = """<script>
ready.then(() => {
  const canvas = element("view");
  const look = () => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const pixels = copy.getImageData(0, 0, canvas.width, canvas.height).data;
    const seen = { red: 0, blue: 0, lean: 0 };
    for (let i = 0; i < pixels.length; i += 4) {
      const tint = pixels[i + 2] - pixels[i];
      if (Math.abs(tint) < 60) continue;
      seen[tint > 0 ? "blue" : "red"]++;
      seen.lean += Math.sign(tint) * ((i / 4) % canvas.width - canvas.width / 2);
    }
    return seen;
  };
  const before = look();
  canvas.dispatchEvent(new PointerEvent("pointerdown", { clientX: 0, buttons: 1 }));
  canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: 450, buttons: 1 }));
  const turned = look();
  element("limit").value = 1000;
  element("limit").dispatchEvent(new Event("input"));
  console.log("SEEN" + JSON.stringify([before, turned, look()]) + "END");
});
</script>"""


@pytest.fixture
def page(tmp_path, dipole):
    path = tmp_path / "report.html"
    write_report(path, SUMMARY, dipole.surface, dipole.surface_potential, dipole.history)
    return path


def test_the_page_stands_alone_and_keeps_text_as_text(page):
    text = page.read_text()
    assert "-4567.9" in text and "<th>degree</th><td>4</td><td>7</td>" in text
    assert "&lt;b&gt;HOH" in text and "&lt;/script&gt; $viewer" in text and "<i>" not in text
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', text))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_draws_the_surface_turns_it_and_rescales_it(page, tmp_path):
    page.write_text(page.read_text() + DRIVER)
    flags = ["--headless", "--no-sandbox", "--enable-unsafe-swiftshader", "--enable-logging=stderr"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=20000", "--dump-dom"]
    run = subprocess.run(["chromium", *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=120)
    before, turned, pale = json.loads(re.search("SEEN(.*)END", run.stderr)[1])
    assert min(before["red"], before["blue"]) > 5000
    assert turned["lean"] == pytest.approx(-before["lean"], rel=0.05)
    assert pale["red"] == pale["blue"] == 0


def test_a_coarsened_surface_keeps_its_shape_and_potential(dipole):
    mesh, potential = coarsened(dipole.surface, dipole.surface_potential, 600)
    assert 500 < len(mesh.vertices) < 900
    assert mesh.to_trimesh().volume == pytest.approx(dipole.surface.to_trimesh().volume, rel=0.03)
    assert potential == pytest.approx(dipole.potential(mesh.vertices), abs=0.2)
