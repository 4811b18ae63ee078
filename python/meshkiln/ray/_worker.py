"""What a node does with one file."""

import json
import os
import posixpath
import tempfile
from pathlib import Path
from typing import Any

import ray

from .. import _native
from ._storage import Folder, Stamp, stamp

Row = dict[str, Any]


class Names:
    """Which output each name belongs to, so that the files beside one model cannot replace another's."""

    def __init__(self, owners: dict[str, str]) -> None:
        self.owners = owners

    def claim(self, output: str, names: list[str]) -> str | None:
        """The reason why `output` cannot have these names, if there is one."""
        for name in names:
            if (owner := self.owners.setdefault(name.lower(), output)) != output:
                return f"{output} and {owner} both need the name {name}; rename one of their inputs"
        return None


class Mirror:
    """A local copy of a model and of the files that it refers to, laid out as they are in storage."""

    def __init__(self, storage: Folder, model: str, root: Path) -> None:
        self.storage, self.root, self.home = storage, root, posixpath.dirname(model)
        self.stamps: list[Stamp] = []
        self.nearby: list[Any] | None = None
        self.model = self.fetch(storage.info(model))
        tried: set[str] = set()
        # A material library or a buffer has to be here before its own references are known.
        while wanted := set(_native.missing_references(self.model)) - tried:
            tried |= wanted
            for reference in sorted(wanted):
                for info in self.candidates(reference.replace("\\", "/")):
                    self.fetch(info)

    def fetch(self, info: Any) -> Path:
        local = self.root / posixpath.normpath(f"/{info.path}").lstrip("/")
        if not local.exists():
            self.stamps.append(stamp(info))
            self.storage.download(info.path, local)
        return local

    def candidates(self, reference: str) -> list[Any]:
        """The file that `reference` leads to, or else all of that name among which the reader may choose."""
        folders = [Folder(self.storage.system, self.home)]
        if "/" in self.home:
            folders += [Folder(self.storage.system, f"{posixpath.dirname(self.home)}/{it}extures") for it in "tT"]
        exact = posixpath.normpath(posixpath.join(self.home, reference))
        if any(folder.holds(exact) for folder in folders) and (info := self.storage.info(exact)).is_file:
            return [info]
        if self.nearby is None:
            self.nearby = [info for folder in folders for info in folder.files().values()]
        return [info for info in self.nearby if info.base_name.lower() == posixpath.basename(reference).lower()]


def process(words: list[str], source: Folder, input: str, target: Folder, output: str, names: Any) -> Row:
    """Runs the job on one file and stores its results, the model last."""
    # Vulkan does not heed the variable by which Ray assigns a GPU.
    for gpu in ray.get_gpu_ids()[:1]:
        os.environ["MESHKILN_GPU"] = str(gpu)
    job, home = _native.FolderJob(words), posixpath.dirname(output)
    with tempfile.TemporaryDirectory(prefix="meshkiln-") as scratch:
        copies, bench = Path(scratch).resolve() / "in", Path(scratch).resolve() / "out"
        bench.mkdir()
        mirror = None if source.is_local else Mirror(source, source / input, copies)
        row: Row = json.loads(job.run_on(mirror.model if mirror else source / input, bench / Path(output).name))
        if mirror:
            row["read"] = mirror.stamps
        made = {posixpath.join(home, file.name): file for file in bench.iterdir()}
        if row["error"]:
            root = "/" if source.path.startswith("/") else ""
            error = row["error"].replace(f"{bench}{os.sep}", target / posixpath.join(home, ""))
            row["error"] = error.replace(f"{copies}{os.sep}", root)
        elif list(made) != [output] and (clash := ray.get(names.claim.remote(output, list(made)))):
            row |= {"status": "failed", "error": clash}
        else:
            row["wrote"] = [target.upload(made[name], name) for name in sorted(made, key=lambda it: it == output)]
    return row
