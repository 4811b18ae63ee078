"""A job gives the same result from the command line, from paths and from objects."""

import inspect
import io
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import meshkiln
import numpy as np
import pytest
from PIL import Image
from support import QUICK, ROOT, command

JOBS = [
    ("remesh", "glb", QUICK, "--triangles 300 --texture 64 --resolution 32"),
    ("remesh", "glb", QUICK | {"preset": "web"}, "--triangles 300 --texture 64 --resolution 32 --preset web"),
    ("simplify", "glb", {"error": "2%"}, "--error 2%"),
    ("unwrap", "glb", {"texture": 256, "padding": 3}, "--texture 256 --padding 3"),
    ("bake", "glb", {"maps": ["ao", "thickness"], "texture": 64}, "--maps ao,thickness --texture 64"),
    ("render", "png", {"size": (40, 30), "eye": np.array([-3, 2, 4.5])}, "--size 40x30 --eye=-3,2,4.5"),
    ("voxelize", "svo", {"resolution": 20, "light": True, "lossless": True}, "--resolution 20 --light --lossless"),
    ("stylize", "ply", {"count": 500, "seed": 4}, "--count 500 --seed 4"),
    ("convert", "obj", {}, ""),
]


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.mark.parametrize(("name", "extension", "options", "words"), JOBS)
@pytest.mark.filterwarnings("ignore:the output's format cannot hold")
def test_every_route_writes_the_same_files(kiln, name, extension, options, words):
    job, options = getattr(meshkiln, name), options | {"device": "cpu"}
    for route in ("command", "path", "object", "saved"):
        Path(route).mkdir()
    printed = command(name, kiln, "-o", f"command/a.{extension}", *words.split(), "--device", "cpu", "--json")
    report = job(kiln, output=Path(f"path/a.{extension}"), **options)
    job(meshkiln.load(kiln), output=f"object/a.{extension}", **options)
    job(meshkiln.load(kiln), **options).save(f"saved/a.{extension}")

    assert report | {"seconds": 0} == json.loads(printed.stdout) | {"seconds": 0}
    assert contents("command") == contents("path") == contents("object") == contents("saved")
    assert sorted(map(str, Path().iterdir())) == ["command", "object", "path", "saved"]


def test_every_command_is_a_function_with_its_options_and_defaults():
    names = set(re.findall(r"^  (\w+)  ", command("--help").stdout, re.MULTILINE)) - {"help", "view", "completions"}
    assert len(names) >= 11
    for name in names:
        function, text = getattr(meshkiln, name), command(name, "-h").stdout
        parameters = inspect.signature(function).parameters
        for option, about in re.findall(r"^  (?:-\w,|   ) --([a-z-]+)(.*(?:\n {8,}.*)*)", text, re.MULTILINE):
            if option in ("help", "quiet", "json"):
                continue
            default = parameters[option.replace("-", "_")].default
            assert f"{option.replace('-', '_')}:" in function.__doc__
            if default is not None and default is not False:
                shown = re.search(r"\[default:\s+(\S+)\]", about)[1]
                assert type(default)(shown) == default, (name, option)


def test_passing_every_default_changes_nothing(ball):
    defaults = {name: it.default for name, it in inspect.signature(meshkiln.render).parameters.items()}
    explicit = meshkiln.render(**defaults | {"input": ball, "size": 16})
    assert np.array_equal(explicit, meshkiln.render(ball, size=16))


def test_stubs_are_current_and_match_the_module():
    printed = subprocess.check_output([sys.executable, "-m", "meshkiln._stubs"], text=True)
    stored = (ROOT / "python/meshkiln/_jobs.pyi").read_text()
    assert printed == stored, "run: python -m meshkiln._stubs > python/meshkiln/_jobs.pyi"
    settings = ["--mypy-config-file", ROOT / "pyproject.toml", "--allowlist", Path(__file__).with_name("unstubbed.txt")]
    checked = subprocess.run([sys.executable, "-m", "mypy.stubtest", "meshkiln", *settings], check=False)
    assert checked.returncode == 0


def test_levels_of_detail_and_loose_maps_are_returned(ball):
    model = meshkiln.remesh(ball, lods=[400, 100], texture=64, resolution=32)
    assert [len(level.faces) for level in (model, *model.lods)] == [400, 100]
    assert model.lods[0].report["triangles"] == 100
    high = meshkiln.Model(ball[0] * 1.05, ball[1])
    height = meshkiln.bake(high, ball, maps="height", texture=64).maps["height"]
    assert np.median(height[..., 0]) == pytest.approx(0.05, abs=0.005)


def test_compare_and_info_take_objects(ball):
    report = meshkiln.compare(ball, (ball[0] * 1.1, ball[1]), views=2, size=32, sheet=True)
    assert report["a_to_b"]["mean"] == pytest.approx(0.1, abs=0.002)
    assert report["sheet"].shape == (96, 64, 4)
    assert meshkiln.info(ball)["health"]["watertight"]
    assert meshkiln.info(meshkiln.Voxels(np.ones((2, 3, 4))))["voxels"] == 24
    assert not list(Path().iterdir())


def test_render_returns_frames_and_passes(ball):
    film = meshkiln.render(ball, size=(24, 16), turntable=3, eye=(0, 0, 5), passes=["depth", "normal"])
    assert film.pixels.shape == film.passes["normal"].shape == (3, 16, 24, 4)
    assert film.passes["depth"][:, 8, 12, 0] == pytest.approx(4, abs=0.05)
    film.save("film.png")
    assert Image.open("film.png").n_frames == 3


def test_an_environment_may_be_an_array(ball):
    picture = meshkiln.render(ball, size=16, environment=np.full((4, 8, 3), [0.25, 0.5, 2.0]))
    assert picture.linear[0, 0, :3] == pytest.approx([0.25, 0.5, 2.0], rel=0.01)


def test_a_name_that_looks_like_an_option_stays_a_name(ball):
    meshkiln.Model(*ball).save("--redo.glb")
    assert meshkiln.info("--redo.glb")["triangles"] == 1280


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda ball: meshkiln.remesh(ball, screen_size=-1), meshkiln.OptionError, "`screen_size`"),
        (lambda ball: meshkiln.remesh(ball, triangles=2), ValueError, "`triangles`"),
        (lambda ball: meshkiln.remesh(ball, open="no"), meshkiln.OptionError, "True or False"),
        (lambda ball: meshkiln.remesh(ball, triangle=9), TypeError, "remesh.*triangle"),
        (lambda ball: meshkiln.remesh(ball[0]), TypeError, "bare array"),
        (lambda ball: meshkiln.load(io.BytesIO()), TypeError, "give its path"),
        (lambda ball: meshkiln.render(list(ball), size=16384, turntable=1000), MemoryError, "lower `size`"),
        (lambda ball: meshkiln.remesh(), meshkiln.OptionError, "required"),
        (lambda ball: meshkiln.simplify("absent.obj"), meshkiln.InputError, "absent.obj"),
        (lambda ball: meshkiln.remesh(meshkiln.Model(ball[0])), meshkiln.InputError, "no triangles"),
        (lambda ball: meshkiln.remesh(ball, "absent/a.glb"), meshkiln.OutputError, "absent"),
    ],
)
def test_mistakes_are_named(ball, call, kind, message):
    with pytest.raises(kind, match=message):
        call(ball)


def test_a_model_does_not_replace_the_file_that_it_came_from(ball):
    meshkiln.Model(*ball).save("a.glb")
    with pytest.raises(meshkiln.OutputError):
        meshkiln.remesh(meshkiln.load("a.glb"), **QUICK).save("a.glb")
    assert meshkiln.info("a.glb")["triangles"] == 1280


def test_what_is_dropped_is_warned_of(square):
    with pytest.warns(meshkiln.ModelWarning, match="cannot hold") as caught:
        meshkiln.convert(square, "a.stl")
    assert caught[0].filename == __file__


def test_a_folder_goes_on_past_a_bad_file(ball):
    Path("in").mkdir()
    meshkiln.Model(*ball).save("in/good.ply")
    Path("in/bad.glb").write_text("no model")
    with pytest.raises(meshkiln.FolderError, match="bad.glb") as caught:
        meshkiln.convert("in", "out")
    assert (caught.value.report["done"], caught.value.report["failed"]) == (1, 1)
    assert meshkiln.convert([Path("in/good.ply")], "out/")["skipped"] == 1
    for inputs, output in (("in", None), (["in/good.ply"] * 2, None), (ball, "out/")):
        with pytest.raises(meshkiln.OptionError, match="folder"):
            meshkiln.convert(inputs, output)


def test_the_command_has_statuses_and_completions():
    assert command("info", "absent.glb", check=False).returncode == 1
    assert command("info", check=False).returncode == 2
    assert command("--version").stdout.split() == ["meshkiln", meshkiln.__version__]
    ask = 'COMP_WORDS=(meshkiln remesh --tri); COMP_CWORD=2; _meshkiln meshkiln --tri remesh; echo "${COMPREPLY[@]}"'
    offered = subprocess.check_output(["bash"], input=command("completions", "bash").stdout + ask, text=True)
    assert offered.split() == ["--triangles"]


def test_a_pickled_model_does_not_replace_its_file_either(ball):
    meshkiln.convert(ball, "first.glb")
    with pytest.raises(meshkiln.OutputError, match="replace"):
        pickle.loads(pickle.dumps(meshkiln.load("first.glb"))).save("first.glb")


def test_a_generator_is_read_once(ball):
    assert list(meshkiln.render(ball, size=8, samples=1, passes=(name for name in ["depth"])).passes) == ["depth"]
