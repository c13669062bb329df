"""Reminders and `on_end` with a real worker, whose steps race the commands that end the waits."""

from concurrent.futures import ThreadPoolExecutor

from stepwell import Client
from tests.support.waiting import wait_until


def test_reminders_stop_and_each_ending_is_told_once(running_stack, remote):
    with Client(running_stack.url, token="") as client:
        mail = {"type": "fetch", "url": remote.script("/mail")}
        ended = {"type": "fetch", "url": remote.script("/ended")}
        notify = {"action": {"type": "child", "name": "mailer"}, "every": 100}
        on_end = {"action": ended | {"body": ["$: instance.id", "$: ending.status"]}}
        ask = {"id": "ask", "action": {"type": "external"}, "notify": notify, "switch": "end"}
        mailer = {"name": "mailer", "tasks": [{"id": "mail", "action": mail, "switch": "end"}]}
        client.apply_definitions([mailer, {"name": "asks", "tasks": [ask], "on_end": on_end}])

        def play(n):
            id = client.start("asks").id
            wait_until(
                lambda: any(
                    one.headers["X-Stepwell-Root-Id"] == id for one in remote.calls("/mail")
                )
            )
            if n % 3:
                client.pause(id)
                client.resume(id)
            if n % 2:
                client.cancel(id)
            else:
                client.signal(id, "ask")
            return [id, "cancelled" if n % 2 else "completed"]

        with ThreadPoolExecutor(4) as pool:
            endings = list(pool.map(play, range(12)))
        for id, _ in endings:
            client.wait(id, timeout_s=60)
            wait_until(lambda id=id: not client.why(id).side_tasks)
    assert sorted(call.json for call in remote.calls("/ended")) == sorted(endings)
