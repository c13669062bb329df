"""The files' own commands and environments, as local processes on loopback."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from stepwell import Client
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor
from stepwell.local.programs import find_postgres, find_redis
from tests.deploy import files
from tests.support.remote import Reply
from tests.support.waiting import wait_until

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
READY = {"api": "listening on", "worker": "worker ready", "flower": "flower ready"}


class Installation:
    """Only hosts, ports and the database's name are replaced."""

    def __init__(self, supervisor, database_url):
        self._supervisor = supervisor
        self._ports = {}
        port = reserve_port()
        self._addresses = {
            "@postgres:5432/stepwell": "@" + database_url.partition("@")[2],
            "@redis:6379": f"@{HOST}:{port}",
            "0.0.0.0": HOST,
        }
        arguments = files.compose_services()["redis"]["command"][1:]
        command = [find_redis(), *arguments, "--bind", HOST, "--port", str(port)]
        folder = supervisor.private_directory()
        Process(supervisor, "redis", command, ready_text="ready to", cwd=folder).wait_until_ready()

    def port(self, container, port):
        key = (container.name, int(port))
        self._ports[key] = self._ports.get(key) or reserve_port()
        return self._ports[key]

    def url(self, container):
        return f"http://{HOST}:{self.port(container, container.ports[0])}"

    def start(self, container):
        return Process(
            self._supervisor,
            container.name,
            [self._local(container, word) for word in ["stepwell", *container.arguments]],
            ready_text=READY.get(container.arguments[0]),
            env=self._environ(container),
        )

    def execute(self, container, command, **environ):
        command = [self._local(container, word) for word in command]
        return subprocess.check_output(command, env=self._environ(container) | environ, text=True)

    def probe(self, container, probe):
        match probe:
            case (int(port), None):
                socket.create_connection((HOST, self.port(container, port))).close()
            case (int(port), path):
                url = f"http://{HOST}:{self.port(container, port)}{path}"
                assert requests.get(url).status_code == 200
            case command:
                # Nothing listens there, so a check that used the proxy would fail.
                self.execute(container, command, http_proxy=f"http://{HOST}:{reserve_port()}")

    def _environ(self, container):
        environ = {name: self._local(container, text) for name, text in container.environ.items()}
        return environ | {"PATH": PATH}

    def _local(self, container, text):
        text = re.sub(r"\b(844[89]|5555)\b", lambda port: str(self.port(container, port[0])), text)
        for written, local in self._addresses.items():
            text = text.replace(written, local)
        return text


def paying(remote, *, name="pay", after="1ms", **more):
    wait = {"id": "wait", "action": {"type": "delay", "for": after}, "switch": "next"}
    action = {"type": "fetch", "url": remote.url(f"/{name}")}
    pay = {"id": "pay", "only_once": True, "action": action, "switch": "end"}
    return {"name": name, "tasks": [wait, pay], **more}


def unknown_to_scrape(text):
    """The metrics and labels of the alerts that this scrape does not have."""
    labels = {"up": {"job"}}
    for family in text_string_to_metric_families(text):
        # It has no sample until a message is lost.
        if family.name == "stepwell_messages_republished":
            labels[f"{family.name}_total"] = {"pool"}
        for sample in family.samples:
            labels.setdefault(sample.name, set()).update(sample.labels)
    unknown = set()
    for alert in files.alerts():
        metrics = set(re.findall(r"\b(stepwell_\w+|up)\b", alert["expr"]))
        grouped = ",".join(re.findall(r"by \((.*?)\)", alert["expr"]))
        used = {*re.findall(r"\w+", grouped), *re.findall(r'(\w+)="', alert["expr"])}
        used |= set(re.findall(r"\$labels\.(\w+)", alert["annotations"]["summary"]))
        unknown |= metrics - set(labels)
        unknown |= used.difference(*(labels.get(metric, ()) for metric in metrics))
    return unknown


@pytest.mark.parametrize("read", [files.compose_containers, files.kubernetes_containers])
def test_an_installation_finishes_instances_in_each_pool(read, databases, remote):
    containers = read()
    migrate, api, flower = (
        next(each for each in containers if each.arguments[0] == command)
        for command in ("migrate", "api", "flower")
    )
    containers.remove(migrate)
    with databases.postgres(migrated=False) as database_url, Supervisor() as supervisor:
        installation = Installation(supervisor, database_url)
        assert installation.start(migrate).wait() == 0
        processes = [installation.start(container) for container in containers]
        token = installation.execute(api, ["stepwell", "token", "create", "--perms", "admin"])
        for container, process in zip(containers, processes, strict=True):
            process.wait_until_ready()
            for probe in container.probes:
                installation.probe(container, probe)

        with Client(installation.url(api), token=token.strip()) as client:
            for name, pool, reply, status in [
                ("ordinary", "default", Reply(), "completed"),
                ("payment", "payments", Reply(), "completed"),
                ("refused", "payments", Reply(status=500), "failed"),
            ]:
                remote.script(f"/{name}", reply)
                client.put_definition(paying(remote, name=name, pool=pool))
                assert client.wait(client.start(name).id, timeout_s=30).status == status

        metrics_url, flower_url = f"{installation.url(api)}/metrics", installation.url(flower)
        assert requests.get(metrics_url).status_code == 401
        assert requests.get(flower_url).status_code == 401
        assert requests.get(flower_url, auth=("admin", "flower3")).status_code == 200
        bearer = {"Authorization": f"Bearer {token.strip()}"}
        for counted in ('status="failed"', 'code="http.500"'):
            wait_until(lambda text=counted: text in requests.get(metrics_url, headers=bearer).text)
        assert unknown_to_scrape(requests.get(metrics_url, headers=bearer).text) == set()

        for process in processes:
            process.terminate()
        for container, process in zip(containers, processes, strict=True):
            assert process.wait(container.grace_s) == 0


def test_a_restore_repeats_a_later_call_once_its_tree_is_resumed(
    stack, databases, remote, tmp_path
):
    section = files.MANUAL.partition("## Backup and restore")[2]
    dump, restore, pause, go_on = re.findall(r"```sh\n(.*?)```", section, re.S)

    def run(script):
        path = os.pathsep.join([str(find_postgres()), PATH])
        environ = stack.environ | {"PATH": path, "STEPWELL_URL": stack.url}
        subprocess.run(["sh", "-ec", script], env=environ, cwd=tmp_path, check=True)

    remote.script("/pay", Reply())
    stack.start_api()
    with Client(stack.url) as client:
        client.put_definition(paying(remote))
        started = client.start("pay")
        run(dump)
        worker = stack.start_worker()
        assert client.wait(started.id, timeout_s=30).status == "completed"
    worker.kill()
    stack.api.kill()

    with databases.postgres(migrated=False) as empty, Client(stack.url) as client:
        stack.environ["STEPWELL_DATABASE_URL"] = empty
        run(restore)
        stack.start_api()
        stack.start_worker()
        run(pause)
        run(go_on)
        assert (client.get_instance(started.id).status, len(remote.calls("/pay"))) == ("paused", 1)
        client.resume(started.id)
        assert client.wait(started.id, timeout_s=30).status == "completed"
        assert len(remote.calls("/pay")) == 2
