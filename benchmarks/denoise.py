"""Sets the denoiser beside undenoised renders and Open Image Denoise, by FLIP against a converged picture.

Times are CPU seconds on one thread. Needs flip-evaluator, OpenEXR, pyoidn and Pillow.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import flip_evaluator
import numpy as np
import OpenEXR
import pyoidn
from PIL import Image
from shots import Shot
from timing import MESHKILN, print_head, print_row, run, spelled

Picture = np.ndarray[Any, Any]


def read_exr(path: Path) -> Picture:
    with OpenEXR.File(str(path)) as file:
        return np.ascontiguousarray(file.channels()["RGBA"].pixels[..., :3], np.float32)


def open_image_denoise(colour: Picture, albedo: Picture, normal: Picture) -> tuple[Picture, float]:
    """Its fast mode, timed on a second run."""
    device, output = pyoidn.Device(), np.zeros_like(colour)
    device.commit()
    denoiser = pyoidn.Filter(device, "RT")
    for name, values in {"color": colour, "albedo": albedo, "normal": normal, "output": output}.items():
        denoiser.set_image(name, values, pyoidn.OIDN_FORMAT_FLOAT3, values.shape[1], values.shape[0])
    denoiser.set_bool("hdr", True)
    denoiser.set_quality(pyoidn.OIDN_QUALITY_FAST)
    denoiser.commit()
    denoiser.execute()
    start = time.process_time()
    denoiser.execute()
    return output, time.process_time() - start


def error(reference: Picture, test: Picture) -> float:
    linear = test.clip(0, 1)
    shown = np.round(255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)) / 255
    return float(flip_evaluator.evaluate(reference, shown, "LDR", applyMagma=False)[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shots", type=Shot.parse, nargs="+", metavar="MODEL:EYE:TARGET")
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--references", type=Path, help="a folder that keeps the converged pictures between runs")
    args = parser.parse_args()

    print_head("Scene", "Raw, 4", "Raw, 64", "Denoised, 4", "Seconds", "OIDN, 4", "Seconds")
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "out.exr"

        def draw(shot: Shot, output: Path, options: str) -> Any:
            words = [*spelled(shot.view()), "--size", args.size, "--json", *options.split()]
            return run(args.meshkiln, "render", shot.model, "-o", output, *words).report

        def render(shot: Shot, options: str) -> tuple[Picture, float]:
            report = draw(shot, out, options)
            return read_exr(out), report["seconds"]["denoise"]

        for shot in args.shots:
            scene = shot.model.stem
            kept = (args.references or Path(name)) / f"{scene}.png"
            if not kept.exists():
                draw(shot, kept, "--samples 8192 --denoise none --tonemap none --seed 1")
            reference = np.asarray(Image.open(kept).convert("RGB"), np.float32) / 255
            raw = [render(shot, f"--samples {samples} --denoise none")[0] for samples in (4, 64)]
            noisy = render(shot, "--samples 4 --denoise none --passes albedo")[0]
            ours, seconds = render(shot, "--samples 4 --device cpu --threads 1 --passes albedo,normal")
            theirs, their_seconds = open_image_denoise(
                noisy, *(read_exr(out.with_stem(f"out_{guide}")) for guide in ("albedo", "normal"))
            )
            a, b, c, d = (error(reference, picture) for picture in (*raw, ours, theirs))
            print_row(scene, f"{a:.4f} | {b:.4f} | {c:.4f} | {seconds:.2f} | {d:.4f} | {their_seconds:.2f}")


if __name__ == "__main__":
    main()
