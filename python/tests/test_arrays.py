"""Meshes, pictures, voxels and labels, in and out."""

import meshkiln
import numpy as np
import pytest
import trimesh
import xatlas
from meshkiln import Labels, Material, Model, Voxels
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

LAYOUTS = [
    np.asfortranarray,
    lambda array: array.repeat(2, 0)[::2],
    lambda array: array[::-1].copy()[::-1],
    lambda array: array.astype(array.dtype.newbyteorder(">")),
    lambda array: np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape),
    np.ndarray.tolist,
]
CORNERS = np.array([[0, 0, 0], [4, 0, 0], [0, 5, 0], [0, 0, 6]])
SIDES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])


def quarters_seen(source):
    pixels = meshkiln.render(source, size=32, eye=(0, 0, 3), target=(0, 0, 0), tonemap="none").pixels
    return (pixels[8::16, 8::16, :3] > 128).reshape(4, 3).astype(int).tolist()


IN_READING_ORDER = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_dtype_and_layout_gives_the_same_mesh(dtype, layout):
    model = Model(layout(CORNERS.astype(dtype)), layout(SIDES.astype(dtype)))
    assert np.array_equal(model.vertices, CORNERS) and np.array_equal(model.faces, SIDES)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"faces": SIDES - 1}, "from 0 to 3"),
        ({"faces": SIDES + 2**32}, "from 0 to 3"),
        ({"faces": SIDES / 2}, "whole"),
        ({"faces": [[0, 1, 2], [0, 1]]}, "not an array"),
        ({"vertices": CORNERS.T}, "shape"),
        ({"vertices": CORNERS * np.nan}, "NaN"),
        ({"vertices": CORNERS * 1e300}, "infinite"),
        ({"vertices": CORNERS * 1j}, "real"),
        ({"normals": CORNERS[:3]}, r"\(4, 3\)"),
        ({"face_materials": [0, 0, 0, 1], "materials": Material()}, "from -1 to 0"),
        ({"materials": Material(base_colour_texture=np.ones((2, 2)))}, "uvs"),
        ({"materials": Material(base_colour_texture=np.ones((0, 2))), "uvs": CORNERS[:, :2]}, "2x0"),
        ({"materials": Material(roughness=np.nan)}, "roughness"),
        ({"materials": Material(alpha_mode="clear")}, "alpha_mode"),
    ],
)
def test_bad_arrays_are_refused(fields, message):
    with pytest.raises(meshkiln.InputError, match=message):
        Model(**{"vertices": CORNERS, "faces": SIDES} | fields)


def test_a_model_far_from_zero_keeps_its_detail(ball):
    far = ball[0] + 6e6
    assert np.abs(Model(far, ball[1]).vertices - far).max() < 1e-6


def test_a_model_is_apart_from_its_arrays(ball):
    model = Model(*ball)
    ball[0][:] = 0
    assert np.linalg.norm(model.vertices, axis=1) == pytest.approx(1)
    with pytest.raises(ValueError, match="read-only"):
        model.vertices[0] = 0


def test_each_face_keeps_its_material():
    model = Model(CORNERS, SIDES, materials=[Material("a"), Material("b")], face_materials=[1, 0, 1, 1])
    names = {
        tuple(model.vertices[f].ravel()): model.materials[m].name
        for f, m in zip(model.faces, model.face_materials, strict=True)
    }
    assert [names[tuple(CORNERS[face].ravel())] for face in SIDES] == list("babb")


def test_integer_colours_are_srgb_and_floats_are_linear():
    assert Model(CORNERS, colours=np.full((4, 3), 188)).colours == pytest.approx(
        np.tile([0.503] * 3 + [1], (4, 1)), abs=1e-3
    )
    assert Model(CORNERS, colours=np.full((4, 4), 0.25)).colours == pytest.approx(0.25)


@pytest.mark.parametrize(
    "form",
    [
        lambda grey: grey,
        lambda grey: grey / 255,
        lambda grey: grey.astype(">u2") * np.uint16(257),
        lambda grey: np.dstack([grey.astype(int)] * 3),
        lambda grey: np.dstack([grey, np.full_like(grey, 255)]),
        lambda grey: Image.fromarray(grey).convert("RGB").quantize(),
    ],
)
def test_any_picture_is_a_texture(form):
    grey = np.uint8([[0, 50, 100], [150, 200, 255]])
    model = Model(CORNERS, SIDES, uvs=CORNERS[:, :2], materials=Material(emissive_texture=form(grey)))
    assert np.array_equal(model.materials[0].emissive_texture, np.dstack([grey] * 3 + [np.full_like(grey, 255)]))


def test_textures_lie_the_same_way_up_through_every_conversion(square):
    mesh = square.to_trimesh()
    mesh.export("by_trimesh.glb")
    square.save("by_us.glb")
    rebuilt = Model(square.vertices, square.faces, uvs=square.uvs, materials=square.materials)
    for source in (square, rebuilt, mesh, "by_trimesh.glb", trimesh.load("by_us.glb")):
        assert quarters_seen(meshkiln.convert(source)) == IN_READING_ORDER


def test_trimesh_gets_the_uvs_that_the_texture_uses(square):
    turned = meshkiln.Texture(square.materials[0].base_colour_texture.pixels, offset=(0, 1), rotation=np.pi / 2)
    model = Model(square.vertices, square.faces, uvs=square.uvs, materials=Material(base_colour_texture=turned))
    assert quarters_seen(meshkiln.unwrap(model).to_trimesh()) == quarters_seen(model) != IN_READING_ORDER


def test_trimesh_colours_scenes_and_points_go_both_ways():
    box = trimesh.creation.box()
    box.visual.vertex_colors = np.arange(32).reshape(8, 4) * 8
    back = Model.from_trimesh(box).to_trimesh()
    assert np.array_equal(back.visual.vertex_colors, box.visual.vertex_colors) and back.is_watertight

    other = trimesh.creation.box()
    other.visual.face_colors = [255, 0, 0, 255]
    scene = trimesh.Scene(box)
    scene.add_geometry(other, transform=trimesh.transformations.translation_matrix([5, 0, 0]))
    model = Model.from_trimesh(scene)
    assert (model.colours[model.vertices[:, 0] > 4] == [1, 0, 0, 1]).all()
    assert model.to_trimesh().volume == pytest.approx(2)
    assert np.array_equal(Model.from_trimesh(trimesh.PointCloud(CORNERS)).to_trimesh().vertices, CORNERS)


def test_several_materials_become_one_trimesh():
    paints = [Material(base_colour=(1, 0, 0)), Material(base_colour=(0, 0, 1))]
    mesh = Model(CORNERS, SIDES, materials=paints, face_materials=[0, 1, 1, 1]).to_trimesh()
    assert mesh.volume == pytest.approx(20)
    colours = mesh.visual.to_color().vertex_colors[mesh.faces[:, 0], :3]
    assert sorted(colours.argmax(axis=1)) == [0, 2, 2, 2]


@pytest.mark.filterwarnings("ignore:unused vertices are left out")
def test_unwrap_answers_as_xatlas_does(ball):
    vertices, faces = np.vstack([[9, 9, 9], ball[0]]), np.vstack([[1, 1, 2], ball[1] + 1])
    ours, theirs = meshkiln.unwrap(vertices, faces), xatlas.parametrize(vertices, faces)
    assert [(it.dtype, it.shape[1:], it.flags.writeable) for it in ours] == [
        (it.dtype, it.shape[1:], True) for it in theirs
    ]
    sources, new_faces, uvs = ours
    assert np.array_equal(sources[new_faces], faces) and len(sources) == len(uvs)
    assert 0 <= uvs.min() and uvs.max() <= 1
    # Were corners mixed up, triangles would be mirrored or stretched.
    a, b, c = uvs[new_faces[1:]].transpose(1, 0, 2)
    areas = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
    assert 0 < areas.max() / 4 < areas.min() and areas.sum() / 2 > 0.5
    named = meshkiln.unwrap(positions=vertices, indices=faces.tolist(), normals=vertices)
    assert np.array_equal(named[2], uvs)


def test_unwrap_joins_no_vertices_that_were_apart(ball):
    faces = np.arange(ball[1].size).reshape(-1, 3)
    sources, new_faces, _ = meshkiln.unwrap(ball[0][ball[1].ravel()], faces)
    assert np.array_equal(sources[new_faces], faces)


def test_unwrap_keeps_each_corner_in_its_place(ball):
    vertices = ball[0] * [1, 2, 3]
    model = meshkiln.unwrap((vertices, ball[1]))
    assert np.allclose(model.vertices[model.faces], vertices[ball[1]], atol=1e-6)


def test_a_grid_of_voxels_goes_both_ways():
    random = np.random.default_rng(0)
    grid, colours = random.random((5, 9, 7)) < 0.4, random.integers(0, 256, (5, 9, 7, 3))
    Voxels(np.asfortranarray(grid * 3), colours, origin=(1, 2, 3), voxel_size=0.5).save("a.svo")
    voxels = meshkiln.load("a.svo")
    assert np.array_equal(voxels, grid) and np.array_equal(voxels.colours, colours[tuple(voxels.positions.T)])
    assert (voxels.origin, voxels.voxel_size) == ((1, 2, 3), 0.5)
    with pytest.raises(meshkiln.InputError, match="size"):
        Voxels.from_positions([[0, 0, 4]], size=(4, 4, 4))


def test_voxels_are_made_from_a_mesh_and_a_mesh_from_them(ball):
    voxels = meshkiln.voxelize((ball[0] * [1, 0.5, 1], ball[1]), resolution=64, solid=True)
    assert voxels.size == (64, 32, 64)
    assert np.asarray(voxels).mean() == pytest.approx(np.pi / 6, rel=0.15)
    mesh = meshkiln.remesh(voxels, triangles=500, paint="none", resolution=48).to_trimesh()
    assert mesh.volume == pytest.approx(len(voxels.positions) * voxels.voxel_size**3, rel=0.05)


def windows(grid, side):
    return {window.tobytes() for row in sliding_window_view(grid, (side, side), (0, 1)) for window in row}


def test_a_picture_is_an_example():
    dot = np.full((4, 4, 4), 255, np.uint8)
    dot[1, 1] = [255, 0, 0, 255]
    result = meshkiln.synth(dot, size=(20, 10), count={"#ff0000": 7}, pin={(3, 2): "#ff0000"})
    assert result.picture.shape == (10, 20, 4) and (result.picture[..., 1] == 0).sum() == 7
    assert result.names[result.values[2, 3]] == "#ff0000"
    assert windows(result.picture, 3) <= windows(np.tile(dot, (2, 2, 1)), 3)


def test_a_label_grid_is_an_example_and_can_be_completed():
    example = np.int32([[70, 70, 5], [70, 70, 5], [9, 9, 9]])
    drawn = np.full((8, 11), -1)
    drawn[4, 6] = 5
    result = meshkiln.synth(Labels(example, {5: "door"}), complete=Labels(drawn, {5: "door"}), pattern=2, symmetry=1)
    assert result.values.shape == (8, 11) and result.values[4, 6] == 5 and result.names[5] == "door"
    assert windows(result.values, 2) <= windows(np.tile(example, (2, 2)), 2)


def test_layers_of_labels_and_voxels_are_examples():
    example = np.zeros((4, 4, 4), np.uint8)
    example[0], example[1:3, 1, 1] = 3, [8, 9]
    result = meshkiln.synth(Labels(example), size=(9, 7, 4), count={8: range(2, 4)})
    assert result.values.shape == (4, 7, 9) and (result.values[0] == 3).all()
    assert np.array_equal(result.values[1] == 8, result.values[2] == 9) and (result.values == 8).sum() in (2, 3)
    assert len(result.voxels.positions) == np.count_nonzero(result.values)
    again = meshkiln.synth(result.voxels, size=(6, 6), pattern=2, ground=True)
    assert np.asarray(again.voxels)[:, 0].all()


def test_a_sprite_may_be_an_array(ball):
    sprite = np.full((4, 4, 4), [255, 255, 255, 77], np.uint8)
    model = meshkiln.stylize(ball, style="quads", count=50, sprite=sprite)
    assert np.array_equal(model.materials[0].base_colour_texture, sprite)


def test_trimesh_gets_vertex_colours_times_the_material():
    model = Model(np.eye(3), [[0, 1, 2]], colours=np.ones((3, 3)), materials=Material(base_colour=(1, 0, 0)))
    assert model.to_trimesh().visual.vertex_colors.tolist() == [[255, 0, 0, 255]] * 3


def test_float_colours_that_count_to_255_are_refused():
    with pytest.raises(meshkiln.InputError, match="from 0 to 1"):
        Model(np.eye(3), [[0, 1, 2]], colours=np.full((3, 3), 128.0))


def test_one_wrap_serves_both_axes():
    texture = meshkiln.Texture(np.ones((2, 2)), wrap="clamp")
    model = Model(np.eye(3), [[0, 1, 2]], uvs=np.eye(3, 2), materials=Material(base_colour_texture=texture))
    assert model.materials[0].base_colour_texture.wrap == ("clamp", "clamp")


def test_a_cage_may_be_arrays():
    cube = trimesh.creation.box()
    mesh, cage = (cube.vertices, cube.faces), (cube.vertices * 1.1, cube.faces)
    assert meshkiln.bake(mesh, mesh, cage=cage, texture=64).report["missed_texels"] == 0
