from textwrap import dedent

import pytest

from stepwell.testing import Processes
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def load(tmp_path):
    """Processes from YAML. The first is named `p`."""

    def load(first, *others, **options):
        file = tmp_path / "p.yaml"
        file.write_text("name: p\n" + "\n---\n".join(map(dedent, (first, *others))))
        return Processes(file, **options)

    return load
