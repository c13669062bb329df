"""Test files as they are written and saved."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.documents import DocumentError
from stepwell.documents.files import read_documents
from stepwell.documents.saving import save_files
from stepwell_engine.exporting import writing

AWKWARD = [
    "***",
    "a: b",
    "a, b",
    "[",
    "#",
    "1e3",
    "null",
    "no",
    "<<",
    "=",
    "0x1f",
    "?a",
    ":a",
    "a:",
]
TEXTS = st.sampled_from(AWKWARD) | st.text(max_size=6) | st.text(":,?#-[]{} a1\n", max_size=4)
SCALARS = st.none() | st.booleans() | st.integers() | st.just(Decimal("1.50")) | TEXTS
VALUES = st.recursive(
    SCALARS, lambda one: st.lists(one) | st.dictionaries(TEXTS, one), max_leaves=6
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(VALUES, TEXTS)
def test_a_written_file_reads_back_as_it_was_whatever_its_comment(value, comment):
    text = writing.test_file_text({"tests": value, "description": "x" * 80}, comment)
    (document,) = read_documents(text, source="a.test.yaml")
    assert document.value == {"tests": value, "description": "x" * 80}


def test_any_name_gives_a_plain_file_name_of_its_own():
    names = [
        "order",
        "Order",
        "../order",
        "-rf",
        ".",
        "a b",
        "a/b",
        "a.test",
        "nul",
        "é",
        "x" * 300,
    ]
    stems = [writing.file_stem(name) for name in names]
    assert stems[0] == "order"
    assert len(set(stems)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{1,70}", stem) for stem in stems)


def test_nothing_is_saved_while_a_differing_file_is_in_the_way(tmp_path):
    save_files(tmp_path, {"a.yaml": "mine"})
    save_files(tmp_path, {"a.yaml": "mine"})
    with pytest.raises(DocumentError, match=r"a\.yaml: is there already"):
        save_files(tmp_path, {"b.yaml": "new", "a.yaml": "other"})
    assert {one.name: one.read_text() for one in tmp_path.iterdir()} == {"a.yaml": "mine"}
    save_files(tmp_path, {"a.yaml": "other"}, overwrite=True)
    assert (tmp_path / "a.yaml").read_text() == "other"


@pytest.mark.parametrize("name", ["../a.yaml", "sub/a.yaml", "..", ".profile", ""])
def test_a_name_cannot_lead_out_of_the_folder(name, tmp_path):
    with pytest.raises(DocumentError, match="not a plain file name"):
        save_files(tmp_path / "out", {name: ""})
