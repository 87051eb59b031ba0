import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pbpinn.errors import InputError
from pbpinn.geometry.mesh import build_mesh


def merged(mesh):
    """As a program sees it that merges coincident vertices on loading."""
    return trimesh.Trimesh(mesh.vertices, mesh.faces)


def assert_closed(mesh):
    solid = merged(mesh)
    assert solid.is_watertight and solid.is_winding_consistent and solid.volume > 0


@pytest.mark.parametrize(("radius", "probe"), [(0.05, 0.0), (2.0, 0.0), (60.0, 0.0), (1.0, 1.4), (60.0, 1.4)])
def test_one_ball_has_its_volume_area_and_normals(radius, probe):
    centre = np.array([[3000.0, -2.0, 0.5]])
    mesh = build_mesh(centre, np.array([radius]), probe)
    assert_closed(mesh)
    assert merged(mesh).volume == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.005)
    assert mesh.vertex_areas().sum() == pytest.approx(4 * np.pi * radius**2, rel=0.005)
    np.testing.assert_allclose(mesh.normals, (mesh.vertices - centre) / radius, atol=1e-8)


def test_two_balls_lack_the_volume_of_their_lens():
    mesh = build_mesh(np.array([[0.0, 0, 0], [2, 0, 0]]), np.array([1.5, 1.5]))
    lens = np.pi * (4 * 1.5 + 2) * (2 * 1.5 - 2) ** 2 / 12
    assert mesh.to_trimesh().volume == pytest.approx(8 / 3 * np.pi * 1.5**3 - lens, rel=0.005)
    assert ((mesh.vertices[:, 0] > 1) == mesh.owners).all()


def test_a_crowd_of_atoms_has_the_volume_that_random_points_find():
    rng = np.random.default_rng(0)
    centres, radii = rng.uniform(0, 21, (700, 3)), rng.choice([0.6, 1.1, 1.5, 1.9], 700)
    mesh = build_mesh(centres, radii)
    assert_closed(mesh)
    points = np.array_split(rng.uniform(-2, 23, (100_000, 3)), 20)
    share = np.mean([(cdist(part, centres) < radii).any(axis=1).mean() for part in points])
    assert merged(mesh).volume == pytest.approx(share * 25**3, rel=0.02)


def test_owners_index_the_arrays_given_past_empty_repeated_and_nested_balls():
    centres = np.array([[9.0, 0, 0], [0.2, 0, 0], [0, 0, 0], [0, 0, 0]])
    for probe in (0.0, 1.4):
        mesh = build_mesh(centres, np.array([0.0, 1.0, 2.0, 2.0]), probe)
        assert set(mesh.owners) <= {2, 3}
        np.testing.assert_allclose(np.linalg.norm(mesh.vertices, axis=1), 2)


@pytest.mark.parametrize("probe", [0.0, 1.4])
def test_empty_space_is_never_gridded(probe):
    mesh = build_mesh(np.array([[0.0, 0, 0], [9000, 9000, -9000]]), np.array([1.5, 1.5]), probe)
    assert merged(mesh).volume == pytest.approx(8 / 3 * np.pi * 1.5**3, rel=0.005)


def test_atoms_without_radii_are_refused():
    with pytest.raises(InputError, match="radius 0"):
        build_mesh(np.zeros((2, 3)), np.zeros(2))


ball = st.tuples(*[st.integers(-8, 8)] * 3, st.sampled_from([1.0, 1.5, 2.0, 3.0]))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(ball, min_size=1, max_size=12), st.sampled_from([0.0, 0.1, 1.4, 3.0]))
def test_balls_on_a_lattice_give_a_closed_mesh_outside_all_of_them(balls, probe):
    """Lattice positions bring tangent, coincident, coplanar and cospherical balls."""
    centres, radii = np.array(balls)[:, :3] / 2, np.array(balls)[:, 3]
    mesh = build_mesh(centres, radii, probe)
    assert_closed(mesh)
    heights = (cdist(mesh.vertices, centres) - radii).min(axis=1)
    assert heights.min() > -0.01
    assert heights.max() < probe + 1e-9
    assert ((merged(mesh).face_normals * mesh.normals[mesh.faces].mean(axis=1)).sum(axis=1) > 0).mean() > 0.99
