"""Processes with locks on a `rig`, whose instances stay at an external task until told to end."""

import json
from uuid import UUID

from stepwell_engine.operations import external, reading
from stepwell_engine.operations.start import prepare_start, start_instances

HOLD = {"id": "hold", "action": {"type": "external", "raises": {"no": None}}, "switch": "end"}
INPUT = {"required": ["key"], "properties": {"key": {"type": "string"}}}


class Locked:
    def __init__(self, rig):
        self.rig, self.engine = rig, rig.engine

    def define(self, name="p", *tasks, limit=1, **keys):
        lock = {"key": "${ input.key }", "limit": limit}
        document = {"name": name, "input_schema": INPUT, "lock": lock, "tasks": tasks or [HOLD]}
        self.rig.define(json.dumps(document | keys))

    def start(self, process="p", key="k", *, run=True, **options):
        start = prepare_start(self.engine, process, input={"key": key}, **options)
        assert start_instances(self.engine, [start]) == [True]
        if run:
            self.rig.settle()
        return start.id

    def get(self, id):
        return reading.get_instance(self.engine, UUID(id))

    def states(self, *ids):
        """Run what is due, and return what each waits for, or else its status."""
        self.rig.settle()
        assert self.rig.stranded() == []
        return [one.wait_state or one.status for one in map(self.get, ids)]

    def children(self, id):
        query = "SELECT id::text FROM stepwell.instances WHERE parent_id = %s ORDER BY position"
        return [child for (child,) in self.rig.sql(query, id)]

    def end(self, id, task="hold"):
        external.signal(self.engine, id, task, result=1)
        self.rig.settle()

    def fail(self, id, task="hold"):
        external.signal(self.engine, id, task, error=external.Error(code="no", message="No"))
        self.rig.settle()

    def command(self, operation, id, *arguments, **options):
        return operation(self.engine, UUID(id), *arguments, **options)

    def leftovers(self):
        return self.rig.sql(
            "SELECT digest FROM stepwell.locks UNION ALL SELECT digest FROM stepwell.lock_entries"
        )


def spawning(name, *keys, **options):
    over = "$: " + json.dumps([{"key": key} for key in keys])
    action = {"type": "child_list", "name": name, "over": over, **options}
    return {"id": "spawn", "action": action, "switch": "end"}
