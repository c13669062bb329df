from textwrap import dedent

import pytest

from stepwell.testing import Processes
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def load(tmp_path):
    """Processes from YAML. The first is named `p`."""

    def load(first, *others, **options):
        file = tmp_path / "p.yaml"
        name = "" if first.startswith("{") else "name: p\n"
        file.write_text(name + "\n---\n".join(map(dedent, (first, *others))))
        return Processes(file, **options)

    return load
