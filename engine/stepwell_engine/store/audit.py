"""A check of the whole database, for tests and for people. It reads every unsettled instance."""

from stepwell_engine.store.database import Connection
from stepwell_engine.store.events import TAKES_EVENTS
from stepwell_engine.store.side_runs import IS_LIVE_SIDE_RUN, IS_OWING

_STRANDED = f"""
SELECT id::text FROM stepwell.instances i
WHERE status NOT IN ('completed', 'raised', 'failed', 'cancelled')
    AND NOT (
        due_at IS NOT NULL
        OR status = 'paused'
        OR (phase = 'rate_limit' AND EXISTS (
            SELECT FROM stepwell.rate_limits WHERE digest = rate_key AND call_at IS NOT NULL))
        OR EXISTS (
            SELECT FROM stepwell.waits w
            WHERE instance_id = i.id AND (offered OR event IS NOT NULL) AND deadline IS NULL
                AND (claimed_by IS NULL OR reclaimable)
                AND NOT EXISTS (
                    SELECT FROM stepwell.signals WHERE instance_id = i.id AND task = w.task))
        OR (phase = 'window' AND EXISTS (
            SELECT FROM stepwell.instances parent
            WHERE parent.id = i.parent_id AND (
                parent.phase IN ('window', 'lock') OR parent.concurrency = (
                SELECT count(*) FROM stepwell.instances sibling
                WHERE sibling.parent_id = parent.id AND sibling.phase <> 'window'
                    AND NOT sibling.apart AND sibling.side IS NULL
                    AND sibling.status NOT IN ('completed', 'raised', 'failed', 'cancelled')))))
        OR (phase = 'lock' AND EXISTS (SELECT FROM stepwell.lock_entries WHERE instance_id = i.id))
        OR (phase = 'waiting' AND unsettled_children > 0 AND unsettled_children = (
            SELECT count(*) FROM stepwell.instances child
            WHERE child.parent_id = i.id AND NOT child.apart AND child.side IS NULL
                AND child.status NOT IN ('completed', 'raised', 'failed', 'cancelled')))
    )
UNION ALL
SELECT instance_id::text FROM stepwell.waits JOIN stepwell.instances i ON i.id = instance_id
WHERE number <> i.waits OR offered <> (status IN ('running', 'undoing') AND event IS NULL)
UNION ALL
SELECT instance_id::text FROM (
    SELECT instance_id, number, (event ->> 'digest') || name AS address
    FROM stepwell.waits, jsonb_array_elements_text(event -> 'names') name
) wanted FULL JOIN stepwell.event_waits indexed USING (instance_id, number, address)
WHERE wanted.address IS NULL OR indexed.address IS NULL
UNION ALL
SELECT i.id::text FROM stepwell.event_waits JOIN stepwell.events USING (address)
    JOIN stepwell.instances i ON i.id = instance_id
WHERE expires_at > stepwell.now() AND {TAKES_EVENTS}
UNION ALL
SELECT id::text FROM stepwell.instances i
WHERE undos IS NOT NULL AND (
    (coalesce((undos -> 'newest' ->> 'number')::bigint, 0),
        coalesce((undos -> 'pending')::bigint, 0))
    <> (SELECT count(*), count(*) FILTER (WHERE spawn_step IS NULL) FROM stepwell.undos
        WHERE instance_id = i.id)
    OR undos ? 'newest' AND CASE WHEN parent_id IS NULL OR apart
        THEN status IN ('completed', 'raised', 'cancelled') OR (status = 'failed' AND hold IS NULL)
        ELSE status IN ('completed', 'raised', 'failed', 'cancelled') AND NOT EXISTS (
            SELECT FROM stepwell.instances WHERE id = i.parent_id AND undos ? 'newest') END)
UNION ALL
SELECT id::text FROM stepwell.instances run
WHERE {IS_LIVE_SIDE_RUN} AND task <> 'on_end' AND NOT side ? 'is_stopped' AND NOT EXISTS (
    SELECT FROM stepwell.instances owner JOIN stepwell.waits ON instance_id = owner.id
    WHERE owner.id = run.parent_id AND notifies
        AND owner.status = CASE run.status WHEN 'running' THEN 'running' ELSE 'paused' END)
UNION ALL
SELECT id::text FROM stepwell.instances i
WHERE {IS_OWING} AND (
    parent_id IS NULL OR apart OR status = 'completed' OR (undos ? 'newest') IS NOT TRUE
    OR NOT EXISTS (
        WITH RECURSIVE above AS (
            SELECT i.parent_id, i.apart, i.side, i.status
            UNION ALL
            SELECT parent.parent_id, parent.apart, parent.side, parent.status
            FROM above JOIN stepwell.instances parent ON parent.id = above.parent_id
            WHERE NOT above.apart AND above.side IS NULL
        )
        SELECT FROM above WHERE status NOT IN ('completed', 'raised', 'failed', 'cancelled')))
UNION ALL
SELECT coalesce(i.id, instance_id)::text
FROM (SELECT * FROM stepwell.instances WHERE lock IS NOT NULL) i
    FULL JOIN stepwell.lock_entries entry ON instance_id = i.id
WHERE CASE
    WHEN lock ? 'is_held' THEN status IN ('completed', 'raised', 'failed', 'cancelled')
        OR NOT coalesce(entry.is_told AND entry.place IS NOT NULL, false)
    WHEN phase = 'lock' THEN entry.is_told IS NOT FALSE
        OR (entry.place IS NULL AND (entry.state = 'paused') <> (status = 'paused'))
    ELSE instance_id IS NOT NULL
        OR (status IN ('running', 'undoing', 'pausing', 'paused') AND phase <> 'window') END
UNION ALL
SELECT coalesce(min(instance_id::text), digest)
FROM stepwell.locks FULL JOIN stepwell.lock_entries entry USING (digest)
GROUP BY digest
HAVING count(passes) = 0 OR count(instance_id) = 0
    OR count(DISTINCT place) <> count(*) FILTER (WHERE state = 'held')
    OR count(DISTINCT place) > min(max_holders) FILTER (WHERE state = 'held')
    OR (bool_or(state = 'waiting') AND count(DISTINCT place) < min(max_holders))
"""


def stranded_instances(connection: Connection) -> list[str]:
    """Find instances that nothing will ever move, or whose waits, side tasks or lock are amiss."""
    return [row[0] for row in connection.execute(_STRANDED).fetchall()]
