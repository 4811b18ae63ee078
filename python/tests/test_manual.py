"""Runs the examples of the README and the manual, on small inputs with the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import meshkiln
import pytest
import trimesh
from support import ROOT, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PLACEHOLDERS = {"IN": "scan.glb", "MODEL": "scan.glb", "HIGH": "scan.glb", "LOW": "game.glb", "OUT": "result.glb"}
# To be quick, examples are run with these options, and with lower values for those others if they have them.
SMALLER = {"render": {"--size": "24"}, "bake": {"--texture": "64"}, "compare": {"--size": "32"}}
LOWER = {"--frames": "2", "--turntable": "2", "--resolution": "64"}

HERO = """; FBX 7.4.0 project file
FBXHeaderExtension: {\n FBXVersion: 7400\n}
Objects: {
 Geometry: 1, "Geometry::hero", "Mesh" {\n Vertices: *9 { a: 0,0,0,1,0,0,0,1,0 }\n PolygonVertexIndex: *3 { a: 0,1,-3 }\n}
 Model: 2, "Model::hero", "Mesh" {\n}
 AnimationStack: 3, "AnimStack::Run", "" {\n}
 AnimationLayer: 4, "AnimLayer::base", "" {\n}
 AnimationCurveNode: 5, "AnimCurveNode::T", "" {\n}
 AnimationCurve: 6, "AnimCurve::", "" {
  KeyTime: *2 { a: 0,46186158000 }\n KeyValueFloat: *2 { a: 0,100 }
  KeyAttrFlags: *1 { a: 4 }\n KeyAttrDataFloat: *4 { a: 0,0,0,0 }\n KeyAttrRefCount: *1 { a: 2 }
 }
}
Connections: {
 C: "OO",2,0\n C: "OO",1,2\n C: "OO",4,3\n C: "OO",5,4\n C: "OP",5,2, "Lcl Translation"\n C: "OP",6,5, "d|X"
}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    text = "".join(blocks(page, "sh")).replace("cargo run --release -- ", "meshkiln ")
    lines = text.replace("\\\n", " ").splitlines()
    words = [shlex.split(line.split(" > ")[0], comments=True) for line in lines if line.startswith("meshkiln ")]
    # The viewer's window stays open.
    return [line[1:] for line in words if line[1] != "view"]


def write_examples_for_synthesis(folder):
    shutil.copytree(ROOT / "docs/examples", folder, dirs_exist_ok=True)
    (folder / "samples").mkdir()
    for name in ("star.png", "samples/reeds.png"):
        shutil.copy(folder / "reeds.png", folder / name)
    (folder / "samples.xml").write_text('<samples><overlapping name="reeds" N="3" size="12"/></samples>')

    layers = "1 1\n1 1\n\n0 0\n0 0\n\n0 0\n0 0\n"
    (folder / "city.txt").write_text(f"x, y, and z extents\n2 2 3\n\n{layers}\n<Objects>\nscene\nground\n$Ground\n#\n")
    kit = trimesh.Scene()
    kit.add_geometry(trimesh.creation.box(), node_name="Ground")
    kit.export(folder / "city_tiles.glb")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, kiln):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "scans").mkdir()
    for name in [
        "scan.glb",
        "scan.obj",
        "scan.ply",
        "part.stl",
        "hero.glb",
        "room.gltf",
        "b.obj",
        "source.glb",
        "house.glb",
        "scans/a.glb",
    ]:
        command("convert", kiln, "-o", folder / name)
    shutil.copytree(folder / "scans", folder / "models")
    for name in ("game.glb", "light.glb"):
        meshkiln.simplify(kiln, folder / name, triangles=600)
    for name in ("castle.vox", "tree.svo"):
        meshkiln.voxelize(kiln, folder / name, resolution=16)
    for name in ("hero.fbx", "sculpt.fbx", "a.fbx"):
        (folder / name).write_text(HERO)
    (folder / "hall.hdr").write_bytes(
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([128, 128, 128, 129]) * 8
    )
    (folder / "world.toml").write_text(blocks(ROOT / "docs/voxels.md", "toml")[0])
    write_examples_for_synthesis(folder)
    shutil.copy(folder / "lanes.xml", folder / "tiles.xml")
    shutil.copytree(folder / "lanes", folder / "tiles")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, inputs):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    for words in commands(page):
        words = [
            LOWER.get(last) or PLACEHOLDERS.get(word, word) for last, word in zip(["", *words], words, strict=False)
        ]
        for option, value in SMALLER.get(words[0], {}).items():
            at = words.index(option) if option in words else len(words)
            words[at : at + 2] = option, value
        done = command(*words)
        outputs = [words[at + 1] for at, word in enumerate(words) if word == "-o"]
        assert all(Path(output).exists() for output in outputs) and done.stdout, words


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python(page, inputs, request):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    if page.name == "clusters.md":
        request.getfixturevalue("cluster")
    before, names = set(Path().iterdir()), {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)  # noqa: S102
    assert set(Path().iterdir()) > before
