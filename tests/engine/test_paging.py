import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_engine.errors import Invalid
from stepwell_engine.store.database import connect
from stepwell_engine.store.paging import Integer, Listing, PageRequest, Time, read_page
from tests.support.engine import as_json

# Three rows share each time, so only the second column breaks ties.
NUMBERS = Listing(
    name="numbers",
    columns="n, at",
    source="""(
        SELECT n, timestamptz '2030-01-01Z' + n / 3 * interval '1 microsecond' AS at
        FROM generate_series(%(first)s::integer, %(last)s::integer) AS n
    ) AS numbers""",
    sorts={"time": {"at": Time, "n": Integer}, "number": {"n": Integer}},
)


@pytest.fixture(scope="module")
def read(databases):
    with databases.postgres() as url, connect(url) as connection:

        def read(last, *, first=1, multiple_of=None, **request):
            page = read_page(
                connection,
                NUMBERS,
                PageRequest(**request),
                conditions={"multiple_of": "mod(n, %(multiple_of)s) = 0"},
                values={"first": first, "last": last, "multiple_of": multiple_of},
            )
            return [row["n"] for row in page.rows], as_json(page.position)

        yield read


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    last=st.integers(2, 30),
    limit=st.integers(1, 8),
    order=st.sampled_from(["asc", "desc"]),
    multiple_of=st.sampled_from([None, 2]),
)
def test_a_walk_meets_each_row_once_and_retraces_its_pages(read, last, limit, order, multiple_of):
    options = {"limit": limit, "order": order, "multiple_of": multiple_of}
    pages = [read(last, **options)]
    while "after" in pages[-1][1]:
        pages.append(read(last, after=pages[-1][1]["after"], **options))

    wanted = [n for n in range(1, last + 1) if n % (multiple_of or 1) == 0]
    wanted.sort(reverse=order == "desc")
    assert [n for rows, _ in pages for n in rows] == wanted
    for index, (rows, position) in enumerate(pages):
        assert position["items_before"] == index * limit
        assert position["items_after"] == len(wanted) - index * limit - len(rows)
        assert ("before" in position) == (index > 0)
        if index:
            assert read(last, before=position["before"], **options) == pages[index - 1]


def test_new_rows_do_not_shift_a_walk(read):
    _, position = read(6, limit=3)
    rows, position = read(9, limit=3, after=position["after"])
    assert (rows, position["items_before"]) == ([3, 2, 1], 6)


def test_counts_stop_at_1001_and_a_page_at_100(read):
    _, position = read(1500, limit=10**30)
    rows, position = read(3000, limit=101, after=position["after"])
    assert len(rows) == position["size"] == 100
    assert (position["items_before"], position["items_after"]) == (1001, 1001)


def test_an_empty_page_has_no_counts_and_no_cursors(read):
    _, position = read(6, limit=3)
    assert read(6, first=4, after=position["after"]) == (
        [],
        {"size": 20, "items_before": 0, "items_after": 0, "sort": "time", "order": "desc"},
    )


def test_a_cursor_works_only_as_it_was_made(read):
    cursor = read(6, limit=3)[1]["after"]
    assert re.fullmatch(r"[\w-]+", cursor, re.ASCII)
    damaged = [cursor[:i] + "AB"[c == "A"] + cursor[i + 1 :] for i, c in enumerate(cursor)]
    requests = [
        {"after": cursor, "order": "asc"},
        {"after": cursor, "sort": "number"},
        {"after": cursor, "before": cursor},
        *({"before": text} for text in [*damaged, cursor[:-1], cursor + "A", "é", "\x00", "A"]),
    ]
    for request in requests:
        with pytest.raises(Invalid, match="cursor"):
            read(6, **request)
