"""Runs a folder job on copies of some models, and reports how busy the cores were and how memory went. Linux only.

Other options, such as `--triangles 2000`, go to meshkiln. Other programs may be taking the cores, so a thread counts
as busy while it runs or is waiting for a core.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

from timing import MESHKILN


def look(process: Path) -> tuple[int, int]:
    """The threads that could run, and the resident megabytes."""
    states = [(thread / "stat").read_text().rpartition(") ")[2][0] for thread in (process / "task").iterdir()]
    return states.count("R"), int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["remesh", "convert", "render", "voxelize"])
    parser.add_argument("models", type=Path, nargs="+", help="files that need no others")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--meshkiln", type=Path, default=MESHKILN)
    args, options = parser.parse_known_args()
    cores, looks = len(os.sched_getaffinity(0)), []
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Path(temporary) / "in"
        inputs.mkdir()
        for number, model in zip(range(args.count), cycle(args.models), strict=False):
            shutil.copy(model, inputs / f"{number}_{model.name}")
        command = [args.meshkiln, args.job, inputs, "-o", inputs.with_name("out"), "--json", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
            while job.poll() is None:
                try:
                    looks.append(look(Path(f"/proc/{job.pid}")))
                except (FileNotFoundError, ProcessLookupError):
                    continue
                time.sleep(0.05)
            report = json.loads(job.communicate()[0])
        used = os.times()
        again = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    seconds, cpu = report["seconds"]["total"], used.children_user + used.children_system
    busy = sum(min(threads, cores) for threads, _ in looks) / len(looks) / cores
    print(f"{report['done']} done, {report['failed']} failed, in {seconds:.1f} s and {cpu:.1f} CPU seconds")
    print(f"{report['bytes'] / 1e6:.0f} MB written")
    print(f"{busy:.1%} of {cores} cores busy; the job got {cpu / seconds / cores:.1%} of them")
    tenths = [looks[len(looks) * tenth // 10 : len(looks) * (tenth + 1) // 10] for tenth in range(10)]
    print("peak MB in each tenth of the run:", *(max((memory for _, memory in part), default=0) for part in tenths))
    print(f"a rerun skipped {again['skipped']} in {again['seconds']['total']:.3f} s")


if __name__ == "__main__":
    main()
