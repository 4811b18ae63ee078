"""Plans a folder job, hands its files to Ray, and keeps the log."""

import json
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any, Literal

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .. import _native, _types
from .._errors import FolderError, InputError, OptionError
from .._options import JOBS, errors_in_python_terms
from ._storage import Folder, Stamp, stamp
from ._worker import Names, Row, process

# Ray holds every submitted task in memory, so only enough are queued to keep the cluster busy and growing.
QUEUED_FOR_A_CPU = 4
LEAST_QUEUED = 256
SECONDS_BETWEEN_UPLOADS = 10


class StoredLog:
    """The log, kept in a local file and uploaded now and then, since an object cannot be appended to."""

    def __init__(self, folder: Folder, scratch: Path) -> None:
        self.folder, self.file, self.path = folder, scratch / _native.Log.NAME, folder / _native.Log.NAME
        if folder.info(self.path).is_file:
            folder.download(self.path, self.file)
        self.native, self.due = _native.Log(self.file), 0.0

    def add(self, row: Row) -> None:
        self.native.add(json.dumps(row))
        if time.monotonic() > self.due:
            self.upload()

    def upload(self) -> None:
        start = time.monotonic()
        self.folder.upload(self.file, _native.Log.NAME)
        self.due = time.monotonic() + max(SECONDS_BETWEEN_UPLOADS, 20 * (time.monotonic() - start))


class Plan:
    """Which input becomes which output, and which of them are still to do, the largest first."""

    def __init__(self, job: _native.FolderJob, source: Folder, target: Folder, log: StoredLog, redo: bool) -> None:
        shares_storage = source.system.type_name == target.system.type_name
        if shares_storage and target.holds(source.path):
            raise OptionError("`output` holds the input folder; choose one of its own")
        found, results = source.files(), target.files()
        inputs = [name for name in found if _native.is_model(name) and "/." not in f"/{name}"]
        inputs = [name for name in inputs if not (shares_storage and target.holds(source / name))]
        inputs.sort(key=lambda name: name.split("/"))
        if not inputs:
            raise InputError(f"{source.path}: no model is in this folder")
        outputs = [PurePath(output).as_posix() for output in job.output_names(inputs)]

        def is_unchanged(file: Stamp) -> bool:
            return file == stamp(found.get(file["path"][len(source / "") :]) or source.info(file["path"]), file["path"])

        def is_done(input: str, row: Row) -> bool:
            is_whole = all(
                it["path"] in results and it == stamp(results[it["path"]], it["path"]) for it in row["wrote"]
            )
            return is_whole and row["read"][0]["path"] == source / input and all(map(is_unchanged, row["read"]))

        self.files, self.tasks, self.owners = len(inputs), [], dict[str, str]()
        for input, output in zip(inputs, outputs, strict=True):
            earlier = log.native.take_earlier(output)
            row = json.loads(earlier) if earlier else {"wrote": []}
            self.owners |= {file["path"].lower(): output for file in row["wrote"]}
            if redo or not (earlier and job.is_done(earlier) and is_done(input, row)):
                self.tasks.append((input, output))
        self.owners |= {output.lower(): output for output in outputs}
        self.tasks.sort(key=lambda task: -(found[task[0]].size or 0))


def _rows(
    words: list[str], source: Folder, target: Folder, plan: Plan, resources: Mapping[str, Any]
) -> Iterator[tuple[str, str, Row | str]]:
    """Each input and output as it ends, with its row, or with the reason why Ray gave up on it."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
    names = ray.remote(Names).options(num_cpus=0, scheduling_strategy=here).remote(plan.owners)
    task, waiting = ray.remote(process).options(**resources), plan.tasks[::-1]
    running: dict[Any, tuple[str, str]] = {}
    try:
        while waiting or running:
            room = max(LEAST_QUEUED, QUEUED_FOR_A_CPU * ray.cluster_resources().get("CPU", 0))
            while waiting and len(running) < room:
                input, output = waiting.pop()
                running[task.remote(words, source, input, target, output, names)] = input, output
            ray.wait(list(running))
            for ended in ray.wait(list(running), num_returns=len(running), timeout=0)[0]:
                try:
                    result = ray.get(ended)
                except ray.exceptions.RayError as error:
                    result = str(getattr(error, "cause", None) or error)
                yield *running.pop(ended), result
    finally:
        for unfinished in running:
            ray.cancel(unfinished)
        ray.kill(names)


def run(
    job: Literal["remesh", "convert", "render", "voxelize"],
    input: _types.Path,
    output: _types.Path,
    *,
    filesystem: Any = None,
    resources: Mapping[str, Any] | None = None,
    redo: bool = False,
    progress: _types.Progress | None = None,
    **options: Any,
) -> _types.Report:
    """Runs `job` on every model below the folder `input`, and mirrors the tree under `output`.

    Names, the log and skipping are those of a folder job on one machine. It uses the cluster that Ray is connected to.

    Args:
        input, output: Folders that every node has under the same path, or URLs such as `s3://bucket/models`.
        filesystem: A pyarrow or fsspec file system for both, if a URL does not say enough.
        resources: Ray's options for the task of each file, over `num_cpus=1` and `max_retries=3`. A task has as many
            threads as CPUs, and uses a GPU only if it has `num_gpus`.
        redo: Run even the files that are done.
        progress: Called with "files" and the share of them that have ended.
        options: The job's own.

    Raises:
        FolderError: Once all files have ended, if any failed.
    """
    start = time.monotonic()
    resources = {"num_cpus": 1, "max_retries": 3, "retry_exceptions": [OSError], **(resources or {})}
    usual = {"threads": max(1, int(resources["num_cpus"])), "device": "auto" if resources.get("num_gpus") else "cpu"}
    if job not in JOBS or "redo" not in JOBS[job].options:
        raise OptionError(f"`job` must be one that takes folders, not {job!r}")
    if unknown := options.keys() - (JOBS[job].options.keys() - {"log"}):
        raise TypeError(f"run() got an unexpected keyword argument {min(unknown)!r}")
    words = JOBS[job].words(usual | options | {"input": "input", "output": "output"})
    with errors_in_python_terms():
        native = _native.FolderJob(words)
    source, target = Folder.at(input, filesystem), Folder.at(output, filesystem)

    with tempfile.TemporaryDirectory(prefix="meshkiln-") as scratch:
        log = StoredLog(target, Path(scratch))
        plan = Plan(native, source, target, log, redo)
        if not ray.is_initialized():
            ray.init()
        try:
            for count, (name, result, ended) in enumerate(_rows(words, source, target, plan, resources), 1):
                row = json.loads(native.failed(ended)) if isinstance(ended, str) else ended
                if row["error"] and source / name not in row["error"]:
                    row["error"] = f"{source / name}: {row['error']}"
                log.add(row | {"input": source / name, "output": result})
                if progress:
                    progress("files", count / len(plan.tasks))
        finally:
            report: _types.Report = json.loads(log.native.close())
            log.upload()
    target.remove_unfinished()
    report |= {"files": plan.files, "skipped": plan.files - len(plan.tasks), "log": log.path}
    report["seconds"] = {"total": round(time.monotonic() - start, 4)}
    if report["failed"]:
        last = f"{report['failed']} of {plan.files} files failed; see {log.path}"
        raise FolderError("\n".join([*report["errors"], last]), report)
    return report
