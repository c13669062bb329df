"""The definitions in examples/."""

from pathlib import Path

from stepwell.documents import read_file

EXAMPLES = Path(__file__).parents[2] / "examples"
DEFINITION_FILES = sorted(set(EXAMPLES.rglob("*.yaml")) - set(EXAMPLES.rglob("*.test.yaml")))


def definitions_calling(shop_url, *files):
    """The files' definitions, with another shop as their default."""
    definitions = [document.value for file in files for document in read_file(file)]
    for definition in definitions:
        if "config_schema" in definition:
            definition["config_schema"]["properties"]["shop_url"]["default"] = shop_url
    return definitions
