"""Threads, signals, other processes and notebooks."""

import io
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import meshkiln
import numpy as np
import pytest
from PIL import Image
from support import COMMAND, QUICK

ENDLESS = {"size": 256, "samples": 50_000}


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with the signal ignored, which Python and its children would inherit."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


def test_progress_is_told_on_the_calling_thread(ball):
    heard = []
    meshkiln.remesh(ball, **QUICK, progress=lambda *event: heard.append((*event, threading.get_ident())))
    stages, shares, threads = map(set, zip(*heard, strict=True))
    assert {"unwrap", "bake"} <= stages and threads == {threading.get_ident()}
    assert all(0 <= share <= 1 for share in shares)


def test_an_exception_from_the_callback_cancels_the_job(ball):
    with pytest.raises(ZeroDivisionError):
        meshkiln.render(ball, "a.png", **ENDLESS, progress=lambda stage, done: done / 0)
    assert not list(Path().iterdir())
    assert meshkiln.render(ball, size=8).pixels.shape == (8, 8, 4)


def test_ctrl_c_stops_a_job_that_has_no_callback(ball, ctrl_c):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        meshkiln.render(ball, "a.png", **ENDLESS)
    assert not list(Path().iterdir())


def test_ctrl_c_stops_the_command(kiln, ctrl_c):
    with subprocess.Popen([COMMAND, "render", kiln, "-o", "out/", "--samples", "50000"]) as process:
        while not Path("out/meshkiln.jsonl").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert not list(Path().rglob("*.png"))


def test_other_threads_run_during_a_job(ball):
    begun, heard = threading.Event(), []

    def stop_once_heard(stage, done):
        begun.set()
        if heard:
            raise InterruptedError

    threading.Thread(target=lambda: heard.append(begun.wait()), daemon=True).start()
    # The other thread now runs only if this one gives up the GIL of its own accord.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with pytest.raises(InterruptedError):
            meshkiln.render(ball, **ENDLESS, progress=stop_once_heard)
    finally:
        sys.setswitchinterval(usual)


def test_threads_share_a_model(ball):
    model = meshkiln.Model(*ball)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: meshkiln.remesh(model, **QUICK, device="cpu").vertices, range(4)))
    assert all(np.array_equal(vertices, results[0]) for vertices in results)


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_jobs_models_and_errors_cross_processes(ball, method):
    model = meshkiln.Model(*ball)
    here = meshkiln.simplify(model, triangles=100)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        there = pool.submit(meshkiln.simplify, model, triangles=100).result(60)
        error = pool.submit(meshkiln.simplify, "absent.glb").exception(60)
    assert np.array_equal(there.vertices[there.faces], here.vertices[here.faces])
    assert isinstance(error, meshkiln.InputError)


def test_a_pickled_model_is_whole(kiln):
    model = meshkiln.bake(kiln, maps=["ao", "lightmap"], texture=32, samples=4)
    copy = pickle.loads(pickle.dumps(model))
    for name in ("vertices", "faces", "uv_sets", "face_materials"):
        assert np.array_equal(getattr(copy, name), getattr(model, name)), name
    assert np.array_equal(copy.materials[0].occlusion_texture, model.materials[0].occlusion_texture)
    assert np.array_equal(copy.maps["lightmap"], model.maps["lightmap"]) and copy.report == model.report
    model.save("a.glb")
    copy.save("b.glb")
    assert Path("a_lightmap.png").read_bytes() == Path("b_lightmap.png").read_bytes()


def test_other_results_are_pickled_and_previewed(ball):
    results = [
        meshkiln.voxelize(ball, resolution=16),
        meshkiln.render(ball, size=24),
        meshkiln.synth(np.eye(4), size=12),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert np.array_equal(copy, result) and copy.report == result.report
        assert np.ptp(Image.open(io.BytesIO(copy._repr_png_())).convert("L")) > 20


def test_a_notebook_shows_the_model(square):
    shown = np.asarray(Image.open(io.BytesIO(square._repr_png_())).convert("RGB")).astype(int)
    for channel in range(3):
        assert (2 * shown[..., channel] - shown.sum(axis=2) > 100).mean() > 0.02
    assert meshkiln.Model([])._repr_png_() is None


def test_importing_loads_no_optional_package():
    code = "import meshkiln, sys; print({'ray', 'pyarrow', 'trimesh', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
