"""Folders on any file system that pyarrow or fsspec can open."""

import os
import posixpath
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pyarrow import fs

from .. import _types

UNFINISHED = ".meshkiln-unfinished"
BLOCK = 8 << 20
Stamp = dict[str, Any]


def stamp(info: Any, path: str | None = None) -> Stamp:
    """A file's size and time, as the log has them."""
    return {"path": path or info.path, "bytes": info.size or 0, "modified": (info.mtime_ns or 0) // 1000}


@dataclass(frozen=True)
class Folder:
    system: Any
    path: str

    @classmethod
    def at(cls, location: _types.Path, system: Any = None) -> Self:
        """`location` is a local path or a URL, or else a path within the pyarrow or fsspec `system`."""
        text = os.fspath(location)
        if system is None and "://" not in text:
            system = fs.LocalFileSystem()
        elif system is None:
            system, text = fs.FileSystem.from_uri(text)
        elif not isinstance(system, fs.FileSystem):
            system, text = fs.PyFileSystem(fs.FSSpecHandler(system)), system._strip_protocol(text)
        else:
            text = text.split("://", 1)[-1]
        is_local = isinstance(system, fs.LocalFileSystem)
        return cls(system, Path(text).resolve().as_posix() if is_local else text.rstrip("/"))

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, fs.LocalFileSystem)

    def __truediv__(self, name: str) -> str:
        return posixpath.join(self.path, name)

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(self / "")

    def files(self) -> dict[str, Any]:
        """Every file below it, by its path from here."""
        selector = fs.FileSelector(self.path, recursive=True, allow_not_found=True)
        return {info.path[len(self / "") :]: info for info in self.system.get_file_info(selector) if info.is_file}

    def info(self, path: str) -> Any:
        return self.system.get_file_info(path)

    def download(self, path: str, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with self.system.open_input_stream(path, compression=None) as stream, target.open("wb") as file:
            shutil.copyfileobj(stream, file, BLOCK)

    def upload(self, source: Path, name: str) -> Stamp:
        """Puts a file here, whole or not at all."""
        unfinished = self / f"{UNFINISHED}/{uuid.uuid4().hex}"
        for path in (unfinished, self / name):
            self.system.create_dir(posixpath.dirname(path))
        with source.open("rb") as file, self.system.open_output_stream(unfinished, compression=None) as stream:
            shutil.copyfileobj(file, stream, BLOCK)
        self.system.move(unfinished, self / name)
        return stamp(self.info(self / name), name)

    def remove_unfinished(self) -> None:
        if self.info(self / UNFINISHED).type == fs.FileType.Directory:
            self.system.delete_dir(self / UNFINISHED)
