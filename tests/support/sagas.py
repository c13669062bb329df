"""Small definitions with undos, for tests on the `rig`."""

import json

from stepwell_engine.machine.http import NoResponse

FETCH = {"type": "fetch", "url": "http://a.invalid"}
REST = {"id": "rest", "action": {"type": "external"}}
HELD = NoResponse("http.disconnected", "the connection was closed")


def call(id, **keys):
    return {"id": id, "action": FETCH, "undo": {"action": FETCH}} | keys


def spawn(id="kids", name="kid", **keys):
    return {"id": id, "action": {"type": "child_list", "name": name, "over": [1, 2]} | keys}


def define(rig, *tasks, name="p", **keys):
    routed = [{"switch": "end" if task is tasks[-1] else "next"} | task for task in tasks]
    rig.define(json.dumps({"name": name, "tasks": routed} | keys))


def undone(rig):
    """The undos that have run, in order."""
    rows = rig.sql("SELECT task FROM stepwell.logs WHERE event = 'undo_completed' ORDER BY id")
    return [task for (task,) in rows]
