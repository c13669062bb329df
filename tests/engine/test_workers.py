from stepwell_engine.ids import new_id
from stepwell_engine.store import workers


def test_a_silent_worker_is_first_ignored_and_later_removed(database):
    silences = {"live": 0, "stale": workers.LIVE_FOR_S + 1, "old": workers.KEPT_FOR_S + 1}
    ids = {name: new_id() for name in silences}
    with database.connection() as connection:

        def beat(name):
            workers.record_heartbeat(
                connection, ids[name], name=name, pools=["a", "b"], slots=3, stopping=False
            )

        for name, silent_s in silences.items():
            beat(name)
            connection.execute(
                "UPDATE stepwell.workers SET seen_at = seen_at - %s * interval '1 s' WHERE id = %s",
                [silent_s, ids[name]],
            )
        assert [one[:3] for one in workers.live_workers(connection)] == [("live", ["a", "b"], 3)]

        workers.remove_stale(connection)
        kept = connection.execute("SELECT name, started_at FROM stepwell.workers ORDER BY name")
        starts = dict(kept.fetchall())
        assert list(starts) == ["live", "stale"]
        beat("stale")
        assert {one.name: one.started_at for one in workers.live_workers(connection)} == starts
