"""The jobs' options, which are defined in Rust, and how Python values are spelled for them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter, Signature
from textwrap import fill
from typing import Any

from . import _native
from ._errors import DeviceError, InputError, JobError, OptionError, OutOfMemoryError, OutputError

PROGRESS_HELP = "Called with a stage's name and the share of it that is done. An exception from it cancels the job"
OUTPUT_HELP = ". Without it, the result is returned and nothing is written"


def in_python_terms(text: str) -> str:
    """`--screen-size <PIXELS>` becomes `screen_size`."""

    def renamed(match: re.Match[str]) -> str:
        return f"`{match[1].replace('-', '_')}`"

    text = text.replace("give -o ", "give --output ").replace("<IN>...", "--input").replace("<IN>", "--input")
    return re.sub(r"(?<![\w/`-])'?--([a-z][a-z-]*)(?: \[?<[^>]*>\]?)?'?", renamed, text)


@contextmanager
def errors_in_python_terms() -> Iterator[None]:
    try:
        yield
    except (DeviceError, InputError, JobError, OptionError, OutOfMemoryError, OutputError) as error:
        error.args = (in_python_terms(str(error)),)
        raise


class Option:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.long: str = fields["name"]
        self.name = self.long.replace("-", "_")
        self.help: str = fields["help"]
        self.heading: str = fields["heading"]
        self.kind: str = fields["kind"]
        self.form: str = fields["form"]
        self.choices: list[str] = fields["choices"]
        self.positional: bool = fields["positional"]
        self.required: bool = fields["required"]
        self.repeats: bool = fields["repeats"]
        self.bare: bool = fields["bare"]
        self.default: Any = fields["default"]
        if self.default is not None and self.kind in ("int", "float", "flag"):
            self.default = json.loads(self.default)

    def text(self, value: object) -> str:
        """One value as on the command line: (640, 480) is `640x480` for a size, and `640,480` for a point."""
        if isinstance(value, str | bytes | os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, range) and value.step == 1:
            return f"{value.start}..{value.stop - 1}"
        if self.kind == "path":
            raise TypeError(f"`{self.name}` must be a path, not {type(value).__name__}")
        if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
            return ("x" if self.form.startswith("WxH") else ",").join(map(self.text, value))
        return str(value).removesuffix(".0")

    def values(self, value: object) -> list[object]:
        """What a list or a dictionary gives an option that may be repeated."""
        if self.repeats and isinstance(value, Mapping):
            return [f"{self.text(key)}={self.text(item)}" for key, item in value.items()]
        if self.repeats and isinstance(value, Iterable) and not isinstance(value, str | bytes):
            return list(value)
        return [value]

    def words(self, value: object) -> list[str]:
        """The option in command-line words. A value is joined to its name, so that it cannot pass for an option."""
        if self.kind == "flag" and value not in (True, False):
            raise OptionError(f"`{self.name}` must be True or False, not {value!r}")
        if self.kind == "flag" or (self.bare and isinstance(value, bool)):
            return [f"--{self.long}"] if value else []
        texts = [self.text(item) for item in self.values(value)]
        # Some options may only be named along with another, but their defaults are always allowed.
        if self.default is not None and texts == [self.text(self.default)]:
            return []
        return texts if self.positional else [f"--{self.long}={text}" for text in texts]


class Job:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.name: str = fields["name"]
        self.help: str = fields["help"]
        self.notes: str = fields["notes"]
        options = sorted(map(Option, fields["options"]), key=lambda it: (not it.positional, it.name != "output"))
        self.options = {option.name: option for option in options}
        self.leading = [option for option in options if option.positional or option.name == "output"]
        self.keywords = options[len(self.leading) :]

    def signature(self) -> Signature:
        def leading(option: Option) -> Parameter:
            default = Parameter.empty if option.required and option.positional else None
            return Parameter(option.name, Parameter.POSITIONAL_OR_KEYWORD, default=default)

        defaults = {option.name: option.default for option in self.keywords} | {"progress": None}
        keywords = [Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
        return Signature([*map(leading, self.leading), *keywords])

    def docstring(self) -> str:
        def entry(name: str, text: str) -> str:
            return fill(f"{name}: {in_python_terms(text)}.", 116, initial_indent=" " * 4, subsequent_indent=" " * 8)

        def described(option: Option) -> str:
            choices = f". One of {', '.join(option.choices)}" if option.choices and option.kind == "choice" else ""
            text = option.help + (OUTPUT_HELP if option.name == "output" else "") + choices
            return entry(option.name, text)

        entries = [*map(described, self.options.values()), entry("progress", PROGRESS_HELP)]
        paragraphs = [f"{self.help}.", fill(in_python_terms(self.notes), 116), "\n".join(["Args:", *entries])]
        return "\n\n".join(filter(None, paragraphs))

    def words(self, values: Mapping[str, object]) -> list[str]:
        """A command line. `None` leaves an option out."""
        named, positional = [self.name], ["--"]
        for name, option in self.options.items():
            if values.get(name) is not None:
                (positional if option.positional else named).extend(option.words(values[name]))
        return named + positional


JOBS = {fields["name"]: Job(fields) for fields in _native.describe()}
