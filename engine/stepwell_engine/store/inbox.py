"""What the inbox reads besides the queue: the names to search, and a person's past answers."""

from datetime import datetime
from typing import NamedTuple

from stepwell_engine.store import reach
from stepwell_engine.store.database import Connection
from stepwell_engine.store.waits import OFFERED

# Skips from one name to the next in an index, and so does not read every wait.
_NEXT_NAME = rf"""
    SELECT process || E'\n' || task FROM {OFFERED} w
    WHERE process || E'\n' || task > found.name ORDER BY 1 LIMIT 1
"""
_WAITING_NAMES = f"""
    WITH RECURSIVE found (name) AS (
        SELECT '' COLLATE "C" UNION ALL SELECT ({_NEXT_NAME}) FROM found WHERE name IS NOT NULL
    )
    SELECT name FROM found WHERE name <> ''
"""


def waiting_names(connection: Connection) -> list[str]:
    """List the tasks at which anything waits, as `TaskFilter.among` takes them."""
    return [name for (name,) in connection.execute(_WAITING_NAMES)]


class Answer(NamedTuple):
    instance_id: str
    process: str
    task: str
    answered_at: datetime


_LATEST_ANSWERS = """
    SELECT instance_id::text, process, task, answered_at FROM stepwell.answers
    WHERE subject = %(subject)s
        AND (SELECT {reached} FROM stepwell.instances WHERE id = instance_id)
    ORDER BY answered_at DESC LIMIT %(limit)s
"""


def latest_answers(
    connection: Connection, subject: str, processes: reach.Reach, *, limit: int
) -> list[Answer]:
    """Read a person's answers in the trees of these processes, newest first."""
    query = _LATEST_ANSWERS.format(reached=reach.condition(processes))
    params = {"subject": subject, "reach": reach.names(processes), "limit": limit}
    return [Answer(*row) for row in connection.execute(query, params)]
