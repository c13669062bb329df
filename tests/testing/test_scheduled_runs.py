"""`instance.scheduled_at` in offline runs."""

from datetime import UTC, datetime

import pytest

from stepwell.testing import InvalidTest

PARENT = """
tasks:
  - id: part
    action: {type: child, name: c, result_schema: {}}
    output: "$: self.result"
    switch: end
output: ["$: instance.scheduled_at", "$: outputs.part"]
"""
CHILD = '{name: c, tasks: [{id: t, switch: end}], output: "$: instance.scheduled_at"}'
SCHEDULE = "{kind: schedule, name: s, process: p, every: 1h}"


def test_a_whole_tree_reads_the_occurrence_that_the_test_gives(load):
    processes = load(PARENT, CHILD, SCHEDULE)
    assert processes.run("p").output == [None, None]
    for occurrence in ("2030-01-01T01:00:00+01:00", datetime(2030, 1, 1, tzinfo=UTC)):
        assert processes.run("p", scheduled_at=occurrence).output == [1893456000000] * 2
    with pytest.raises(InvalidTest, match="scheduled_at: must be a time with its offset"):
        processes.run("p", scheduled_at="tonight")
