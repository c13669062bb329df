import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS

AWKWARD = ["", "\0", "\n", "²", "٣", "ſ", "İ", "9" * 30, "1e999999999", "\\ud800", "0", "-1"]


def pieces(text):
    return re.findall(r"\w+|\W", text)


@st.composite
def damaged(draw, examples):
    """An example with a few of its words or signs replaced."""
    parts = pieces(draw(st.sampled_from(examples)))
    spare = st.sampled_from(pieces(" ".join(examples))) | st.sampled_from(AWKWARD) | st.text()
    for _ in range(draw(st.integers(1, 3))):
        parts[draw(st.integers(0, len(parts) - 1))] = draw(spare)
    return "".join(parts)


@pytest.mark.parametrize("name", TARGETS)
def test_the_examples_are_accepted(name):
    for example in TARGETS[name].examples:
        assert TARGETS[name].accepts(example), example


@pytest.mark.parametrize("name", TARGETS)
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(data=st.data())
def test_damaged_text_is_properly_refused_or_keeps_its_promises(name, data):
    TARGETS[name].accepts(data.draw(damaged(TARGETS[name].examples)))
