"""What has been released keeps working: the surface may grow, and nothing else."""

from pathlib import Path

import click
import pytest

from tests.surface.describe import breaks, command_lines, from_text, python_lines, surface

RELEASED = Path(__file__).with_name("released.txt")


def test_nothing_that_was_released_is_gone_or_changed():
    released = from_text(RELEASED.read_text(encoding="utf-8"))
    assert "stepwell.Client.start()" in released
    assert breaks(released, surface()) == []


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda a, b=1, more=None, *, c=2, other=None: 0, []),
        (lambda a=None, b=1, *, c=2: 0, []),
        (lambda a, b=1: 0, ["f() lost c", "f() lost c=2"]),
        (lambda a, b=1, *, c=3: 0, ["f() lost c=2"]),
        (lambda a, *, b=1, c=2: 0, ["f() lost 2:b"]),
        (lambda a, b=1, *, c=2, d: 0, ["f() now needs:d"]),
    ],
)
def test_a_signature_may_only_grow(changed, expected):
    released = dict(python_lines(lambda a, b=1, *, c=2: 0, "f"))
    assert breaks(released, dict(python_lines(changed, "f"))) == expected


def test_a_command_may_only_grow():
    def lines(*parameters):
        return dict(command_lines(click.Command("c", params=list(parameters)), "c"))

    wait = click.Option(["--wait"], is_flag=True)
    assert breaks(lines(wait), lines(wait, click.Option(["--more"]))) == []
    assert breaks(lines(wait), lines(click.Option(["--wait"]))) == ["c lost --wait"]
    assert breaks(lines(wait), lines(wait, click.Argument(["id"]))) == ["c now needs:1"]
    assert breaks(lines(wait), {}) == ["c is gone"]
