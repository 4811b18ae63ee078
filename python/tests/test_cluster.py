"""Folder jobs on a real cluster of two nodes. Run them through `isolated.sh`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import meshkiln
import numpy as np
import pytest
from support import QUICK, command

OPTIONS = {"triangles": 400, "texture": 256, "resolution": 64, "device": "cpu"}
WORDS = [f"--{name}={value}" for name, value in OPTIONS.items()]


def run(*arguments, **options):
    from meshkiln.ray import run

    return run(*arguments, **options)


@pytest.fixture
def models(kiln, ball):
    """Ten, of which some have files beside them and two have the same stem."""
    Path("in/sub/textures").mkdir(parents=True)
    for name in ("a.glb", "a.ply", "sub/b.gltf", "sub/c.obj"):
        command("convert", kiln, "-o", f"in/{name}")
    for picture in Path("in/sub").glob("c_*.png"):
        picture.rename(f"in/sub/textures/{picture.name.upper()}")
    for number in range(6):
        meshkiln.Model(ball[0] * [1, 1, number + 1], ball[1]).save(f"in/egg{number}.glb")


def results(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.name != "meshkiln.jsonl")
    return {file.relative_to(folder): file.read_bytes() for file in files}


def log(folder):
    return {row["output"]: row for row in map(json.loads, Path(folder, "meshkiln.jsonl").read_text().splitlines())}


def busy_workers():
    """Those of this network namespace, and so of this cluster."""
    own, found = os.readlink("/proc/self/ns/net"), []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_bytes().startswith(b"ray::process") and os.readlink(
                process / "ns/net"
            ) == own:
                found.append(int(process.name))
        except OSError:
            continue
    return found


def kill_a_busy_worker():
    for _ in range(1000):
        if workers := busy_workers():
            return os.kill(workers[0], signal.SIGKILL)
        time.sleep(0.01)
    pytest.fail("no worker became busy")


def test_object_storage_gives_the_same_files_and_a_rerun_skips_them(cluster, models):
    from fsspec.implementations.dirfs import DirFileSystem

    command("convert", "in", "-o", "alone", "--format", "obj")
    store = {"filesystem": DirFileSystem(str(Path.cwd()), target_protocol="file"), "format": "obj"}
    Path("in/bad.stl").write_text("no model")
    with pytest.raises(meshkiln.FolderError, match="^in/bad.stl") as caught:
        run("convert", "in", "out", **store)
    assert caught.value.report["done"] == 10 and results("out") == results("alone")

    Path("in/bad.stl").unlink()
    Path("out/egg1.obj").unlink()
    with open("in/sub/c.mtl", "a") as library:
        library.write("\n")
    report = run("convert", "in", "out", **store)
    assert (report["done"], report["skipped"]) == (2, 8) and results("out") == results("alone")


def test_files_beside_a_result_replace_no_other(cluster, ball):
    Path("in").mkdir()
    for name in ("a", "a_lod1"):
        meshkiln.Model(*ball).save(f"in/{name}.glb")
    with pytest.raises(meshkiln.FolderError, match="both need"):
        run("remesh", "in", "out", lods=[200, 50], paint="none", resolution=24)
    assert meshkiln.info("out/a_lod1.glb")["triangles"] == 200
    with pytest.raises(meshkiln.OptionError, match="holds the input"):
        run("convert", "in", ".")


def test_a_file_whose_worker_keeps_dying_is_logged(cluster, kiln):
    Path("in").mkdir()
    Path("in/a.glb").write_bytes(kiln.read_bytes())
    killer = subprocess.Popen(
        [
            sys.executable,
            "-c",
            "import test_cluster as t\nwhile not t.busy_workers(): t.time.sleep(0.05)\nt.kill_a_busy_worker()",
        ],
        cwd=Path(__file__).parent,
    )
    with pytest.raises(meshkiln.FolderError, match="died"):
        run("render", "in", "out", seconds=30, size=64, resources={"max_retries": 0})
    assert killer.wait(10) == 0 and log("out")["a.png"]["status"] == "failed" and not results("out")


@pytest.mark.skipif(not Path("/usr/share/vulkan/icd.d").is_dir(), reason="needs a Vulkan driver")
def test_a_task_with_a_gpu_uses_it(cluster, ball):
    Path("in").mkdir()
    meshkiln.Model(*ball).save("in/a.glb")
    run("remesh", "in", "out", **QUICK, device="gpu", resources={"num_gpus": 1})
    assert log("out")["a.glb"]["report"]["device"] != "CPU"


def test_results_equal_one_machines_though_a_worker_and_a_node_die(cluster, models):
    command("remesh", "in", "-o", "alone", *WORDS)
    disasters = {2: kill_a_busy_worker, 5: lambda: cluster.remove_node(cluster.second, allow_graceful=False)}

    def strike(stage, done):
        disasters.pop(round(done * 10), lambda: None)()

    report = run("remesh", "in", "out", **OPTIONS, progress=strike)
    assert not disasters and (report["done"], report["failed"]) == (10, 0)
    assert len(results("out")) == 10 and results("out") == results("alone")
    ours, theirs = log("out"), log("alone")
    for field in ("key", "read", "p99_distance", "missed_texels"):
        assert np.all([ours[name][field] == theirs[name][field] for name in theirs]), field
    assert json.loads(command("remesh", "in", "-o", "out", *WORDS, "--json").stdout)["skipped"] == 10
