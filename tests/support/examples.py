"""The definitions in examples/, and their shop."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from stepwell.documents import read_file
from stepwell.documents.kinds import is_trigger
from tests.support.stack import clean_environ

EXAMPLES = Path(__file__).parents[2] / "examples"
DEFINITION_FILES = sorted(set(EXAMPLES.rglob("*.yaml")) - set(EXAMPLES.rglob("*.test.yaml")))


def definitions_calling(shop_url, *files):
    """The files' definitions, with another shop as their default."""
    definitions = [one.value for file in files for one in read_file(file) if not is_trigger(one)]
    for definition in definitions:
        if "config_schema" in definition:
            definition["config_schema"]["properties"]["shop_url"]["default"] = shop_url
    return definitions


@contextmanager
def open_shop(stepwell_url):
    """Run a shop that sends its webhooks to that server, and give the shop's URL."""
    command = [sys.executable, EXAMPLES / "shop.py", "0"]
    environ = clean_environ() | {"STEPWELL_URL": stepwell_url}
    with subprocess.Popen(command, env=environ, stdout=subprocess.PIPE, text=True) as shop:
        try:
            yield shop.stdout.readline().split()[-1]
        finally:
            shop.terminate()
