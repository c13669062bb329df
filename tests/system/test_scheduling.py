"""Real workers that compete for the same occurrences."""

from collections import Counter

from stepwell_engine.operations.schedules import Schedule, put_schedule
from tests.support.waiting import wait_until

SCHEDULES = 60


def test_three_workers_start_each_occurrence_once(stack, rig):
    workers = [stack.start_worker(wait=False) for _ in range(3)]
    rig.define("{name: p, tasks: [{id: t, switch: end}]}")
    for number in range(SCHEDULES):
        put_schedule(
            rig.engine, Schedule(name=f"s{number}", process="p", every="1h", overlap="allow")
        )
    for worker in workers:
        worker.wait_until_ready()

    busy = """
        SELECT FROM stepwell.schedules WHERE next_at <= stepwell.now()
        UNION ALL SELECT FROM stepwell.instances WHERE status <> 'completed'
    """
    for _ in range(5):
        rig.advance_clock(hours=1)
        wait_until(lambda: rig.sql(f"SELECT count(*) FROM ({busy}) AS busy") == [(0,)])

    started = Counter(label for (label,) in rig.sql("SELECT label FROM stepwell.labels"))
    assert started == {f"schedule:s{number}": 5 for number in range(SCHEDULES)}
