"""Folder jobs on a Ray cluster, over local or object storage. Needs `pip install meshkiln[ray]`."""

from ._driver import run

__all__ = ["run"]
