"""A run that has been exported as a test."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from stepwell_client.records.base import Record
from stepwell_client.saving import CannotSave, save_files


@dataclass(frozen=True, kw_only=True)
class ExportedFile:
    name: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Export(Record):
    files: tuple[ExportedFile, ...]
    """The test file, and then the definitions and rulesets that it names."""
    passes: bool
    """Whether the test passed when the server replayed it."""
    not_recorded: tuple[str, ...]
    """What had to be made up or left out. A test may pass all the same."""
    difference: str | None = None
    """Why the test does not pass."""

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the files, and return the path of the test.

        Raises `Invalid`, and writes nothing, if a file is there already with other content.
        """
        from stepwell_client.errors import Invalid  # It imports the records.

        texts = {file.name: file.text for file in self.files}
        try:
            return save_files(Path(folder), texts, overwrite=overwrite)[0]
        except CannotSave as error:
            raise Invalid(str(error)) from None
