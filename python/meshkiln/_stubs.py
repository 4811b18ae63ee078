"""Prints `_jobs.pyi`, the jobs' type stubs, from the options that Rust defines."""

from itertools import groupby

from ._calls import FILES_TO_WRITE, TAKE_PICTURES
from ._options import JOBS, Job, Option

HEAD = """\
# Generated: python -m meshkiln._stubs > python/meshkiln/_jobs.pyi
# fmt: off
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

from ._labels import Labels
from ._model import Model
from ._picture import Picture
from ._shape import Shape
from ._types import Array, ArrayLike, Path, Progress, Report, Value
from ._voxels import Voxels

class _Trimesh(Protocol):
    def apply_transform(self, matrix: Any, /) -> Any: ...

_Source: TypeAlias = Path | Shape | tuple[ArrayLike, ArrayLike] | _Trimesh
_Example: TypeAlias = _Source | Labels | ArrayLike
"""

TAIL = """\
def load(input: Path, **options: Any) -> Model | Voxels: ...
"""

XATLAS = """\
@overload
def unwrap(positions: ArrayLike, indices: Array | list[Any], normals: object = None, uvs: object = None, /, **options: Unpack[_Unwrap]) -> tuple[Array, Array, Array]: ...
"""

RESULTS = {"render": "Picture", "voxelize": "Voxels", "synth": "Labels", "convert": "Model | Voxels"}
TYPES = {"flag": "bool", "int": "int", "float": "float", "text": "str", "value": "Value", "path": "Path"}


def annotation(job: Job, option: Option) -> str:
    one = TYPES.get(option.kind) or f"Literal[{', '.join(map(repr, option.choices))}]".replace("'", '"')
    if (job.name, option.name) in TAKE_PICTURES:
        one = "_Example"
    elif option.name == "environment":
        one = "Path | ArrayLike"
    elif option.kind == "path" and option.name not in FILES_TO_WRITE:
        return "_Source | Iterable[Path]" if option.repeats else "_Source"
    elif "FILE" in option.form and option.kind == "value":
        one = "Value | _Source"
    if option.repeats:
        one += f" | Iterable[{one}]" + (" | Mapping[Any, Any]" if "=" in option.form else "")
    return one + (" | bool" if (option.bare and option.kind != "flag") or option.name == "sheet" else "")


def option_classes(job: Job, known: dict[str, str]) -> list[str]:
    """A dictionary type for the job, built on one for each heading that no earlier job has `known`."""
    lines, bases = [], []
    for heading, options in groupby(sorted(job.keywords, key=lambda it: it.heading), key=lambda it: it.heading):
        fields = [f"    {option.name}: {annotation(job, option)} | None" for option in options]
        body = "\n".join(fields + (["    progress: Progress | None"] if heading == "Everywhere" else []))
        if body not in known:
            known[body] = f"_{job.name.title()}{heading.title().replace(' ', '') or 'Own'}"
            lines += [f"class {known[body]}(TypedDict, total=False):", body, ""]
        bases.append(known[body])
    return [*lines, f"class _{job.name.title()}({', '.join(bases)}): ...", ""]


def functions(job: Job) -> list[str]:
    def line(parameters: list[str], result: str) -> str:
        return f"def {job.name}({', '.join(parameters)}, **options: Unpack[_{job.name.title()}]) -> {result}: ..."

    inputs = [option for option in job.leading if option.positional]
    given = [f"{option.name}: {annotation(job, option)}" + " | None" * (not option.required) for option in inputs]
    optional = [text + " = None" * (not option.required) for text, option in zip(given, inputs, strict=True)]
    if "output" not in job.options:
        return [line(optional, "Report")]
    output = f"output: {annotation(job, job.options['output'])}"
    forms = [line([*optional, "output: None = None"], RESULTS.get(job.name, "Model")), line([*given, output], "Report")]
    if given != optional:
        forms.append(line([*optional, "*", output], "Report"))
    return [f"@overload\n{form}" for form in forms] + ([XATLAS.strip()] if job.name == "unwrap" else [])


def stubs() -> str:
    known: dict[str, str] = {}
    parts = ["\n".join([*option_classes(job, known), *functions(job), ""]) for job in JOBS.values()]
    return "\n".join([HEAD, *parts, TAIL])


if __name__ == "__main__":
    print(stubs(), end="")
