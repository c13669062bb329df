"""Turns a run on a server into a test."""

from os import PathLike

from stepwell.testing.errors import InvalidTest
from stepwell.testing.files import Case, load_tests
from stepwell_client.client import Client


def export_test(
    client: Client, instance_id: str, folder: str | PathLike[str], *, overwrite: bool = False
) -> Case:
    """Save a stored run in the folder as a test file, and return its test.

    Raises `InvalidTest`, once the files are saved, if too little was recorded for it to pass.
    """
    export = client.export(instance_id)
    file = export.save(folder, overwrite=overwrite)
    if not export.passes:
        gaps = [f"not recorded: {gap}" for gap in export.not_recorded]
        raise InvalidTest("\n".join([f"{file} does not pass", *gaps, export.difference or ""]))
    return load_tests(file)[0]
