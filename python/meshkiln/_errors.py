"""What meshkiln raises and warns of."""

from ._types import Report


class Error(Exception):
    """Any failure of meshkiln's."""


class OptionError(Error, ValueError):
    """An option is out of range, or contradicts another."""


class InputError(Error, ValueError):
    """A file or an array is missing, damaged or unsuitable."""


class OutputError(Error, OSError):
    """The result could not be written."""


class DeviceError(Error):
    """There is no GPU, or it could not do the work."""


class OutOfMemoryError(Error, MemoryError):
    """The job would need more memory than is free."""


class JobError(Error):
    """The job found no result."""


class FolderError(Error):
    """Some files of a folder failed, and the rest are done. `report` has the counts and the log's path."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class ModelWarning(UserWarning):
    """Something in a model was left out or mended."""
