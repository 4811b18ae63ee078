"""What the benchmarks share: measuring a process or a call, and printing Markdown tables."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

RELEASE = Path(__file__).resolve().parents[1] / "target/release"
MESHKILN = RELEASE / "meshkiln"

T = TypeVar("T")


@dataclass(order=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak. A child's counts from its parent's, so a script that reports it must stay small."""
    output: str

    @property
    def report(self) -> Any:
        return json.loads(self.output)


class Process:
    """A program that has been started. What it prints for a person is seen only if it fails."""

    def __init__(self, *words: object, folder: Path | None = None) -> None:
        self.words, pipe = [str(word) for word in words], subprocess.PIPE
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (`wait` closes it)
        self.start = time.perf_counter()
        self.child = subprocess.Popen(self.words, stdin=pipe, stdout=pipe, stderr=self.errors, cwd=folder, text=True)

    def ask(self) -> str:
        """Sends a line, and returns the one that answers it."""
        assert self.child.stdin and self.child.stdout
        print(file=self.child.stdin, flush=True)
        return self.child.stdout.readline() or self.wait().output

    def wait(self) -> Run:
        assert self.child.stdin and self.child.stdout
        with self.child, self.errors:
            self.child.stdin.close()
            output = self.child.stdout.read()
            _, status, usage = os.wait4(self.child.pid, 0)
            seconds = time.perf_counter() - self.start
            if status != 0:
                self.errors.seek(0)
                raise ChildProcessError(
                    f"{shlex.join(self.words)} failed:\n{self.errors.read().decode(errors='replace')}"
                )
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output)


def run(*words: object, folder: Path | None = None) -> Run:
    return Process(*words, folder=folder).wait()


def spelled(options: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in options.items()]


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str, names: int = 1) -> None:
    """The first columns hold `names`, and the rest figures."""
    print_row(*titles)
    print_row(*["---"] * names, *["--:"] * (len(titles) - names))
