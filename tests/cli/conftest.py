import pytest
from click.testing import CliRunner

from stepwell.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `stepwell` in an empty folder. `color` keeps whatever a terminal would be sent."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPWELL_TOKEN", raising=False)
    monkeypatch.setenv("STEPWELL_URL", "no server was given to this test")

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run
