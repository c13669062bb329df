"""Small processes with undos, against a scripted remote and a real server."""

import uuid

from tests.support.remote import Reply
from tests.support.waiting import wait_until

OK, REFUSED, LOST = Reply(json={}), Reply(status=400), Reply(disconnect=True)


class Sagas:
    def __init__(self, client, remote):
        self.client, self.remote = client, remote

    def fetch(self, path, *replies, **keys):
        return {"type": "fetch", "url": self.remote.script(f"/{path}", *replies or [OK])} | keys

    def call(self, id, *replies, undo=(), **keys):
        """A task that calls /ID. Its undo calls /unID, unless `undo` is None."""
        task = {"id": id, "action": self.fetch(id, *replies)} | keys
        return task if undo is None else task | {"undo": {"action": self.fetch(f"un{id}", *undo)}}

    def define(self, *tasks, **keys):
        name = f"saga-{uuid.uuid4().hex[:12]}"
        routed = [{"switch": "end" if task is tasks[-1] else "next"} | task for task in tasks]
        self.client.apply_definitions([{"name": name, "tasks": routed} | keys])
        return name

    def start(self, *tasks, input=None, **keys):
        return self.client.start(self.define(*tasks, **keys), input).id

    def ended(self, instance_id):
        return self.client.wait(instance_id, timeout_s=60)

    def held_charge(self):
        """A process that reserves, and then does not learn whether its charge went through."""
        return self.define(self.call("reserve"), self.call("charge", LOST, only_once=True))

    def offered(self, instance_id, task):
        def find():
            listed = self.client.list_tasks(task=task)
            return next((one for one in listed if one.instance_id == instance_id), None)

        return wait_until(find)

    def calls(self, *paths):
        """The calls of these paths, in the order in which they came."""
        found = [call for path in paths for call in self.remote.calls(f"/{path}")]
        return [call.path[1:] for call in sorted(found, key=lambda call: call.received_at)]
