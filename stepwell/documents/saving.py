"""Saves generated files into a user's folder, without losing what is there."""

from collections.abc import Mapping
from pathlib import Path

from stepwell.documents.model import DocumentError, Fault
from stepwell_client import saving


def save_files(folder: Path, texts: Mapping[str, str], *, overwrite: bool = False) -> list[Path]:
    """Write each text under its name, and return the paths. Raises `DocumentError`.

    If any file is there with other content, nothing is written, unless `overwrite` is on.
    """
    try:
        return saving.save_files(folder, texts, overwrite=overwrite)
    except saving.CannotSave as error:
        raise DocumentError(*(Fault(path, None, fault) for path, fault in error.args)) from None
