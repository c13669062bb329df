"""The search finds each planted fault and nothing else, and is silent once it is mended."""

import pytest

from stepwell.testing import explore, load_tests
from stepwell_engine.exploring.findings import KINDS
from tests.support.exploring import PLANTED, named, write_planted


def test_every_kind_is_planted():
    assert {case["finds"].split()[0] for case in PLANTED.values()} == set(KINDS)


@pytest.mark.parametrize("name", PLANTED)
def test_the_fault_is_found_and_its_saved_test_passes(tmp_path, name):
    result = explore(write_planted(tmp_path, name))
    assert (named(result.findings), result.limits) == ([PLANTED[name]["finds"]], [])
    [case] = load_tests(*result.save(tmp_path / "found"))
    case.run()


@pytest.mark.parametrize("name", PLANTED)
def test_the_mended_twin_is_clean(tmp_path, name):
    result = explore(write_planted(tmp_path, name, mended=True))
    assert not result.findings and result.complete, result
