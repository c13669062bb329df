"""A real Flower beside a stack, read through its API and its pages."""

from urllib.parse import quote

import requests

from stepwell.local.ports import reserve_port
from stepwell.local.services import start_flower

TABLE = "/tasks/datatable?draw=1&start=0&length=100&order[0][column]=0"


class Flower:
    def __init__(self, url, auth=None):
        self.url, self.auth = url, auth

    def send(self, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False
            options = {"auth": self.auth, "timeout": 30} | options
            return session.request(method, self.url + path, **options)

    def get(self, path):
        response = self.send(path)
        assert response.status_code == 200, (path, response.text)
        return response

    def online(self):
        return {name for name, alive in self.get("/api/workers?status=1").json().items() if alive}

    def tasks(self, instance, state="SUCCESS"):
        query = f"state={state}&sort_by=started&search=kwargs:instance={instance}"
        return list(self.get(f"/api/tasks?{query}").json().values())

    def queues(self):
        queues = self.get("/api/queues/length").json()["active_queues"]
        return {queue["name"]: queue["messages"] for queue in queues}

    def everything(self):
        paths = ["/", "/tasks", "/broker", "/metrics", "/api/tasks", "/api/task/types", TABLE]
        paths += [f"/worker/{quote(name)}" for name in self.online()]
        paths += [f"/task/{task}" for task in self.get("/api/tasks").json()]
        return {path: self.get(path).text for path in [*paths, "/api/workers"]}


def watch(supervisor, stack, *, auth=None):
    port = reserve_port()
    environ = stack.environ | ({"STEPWELL_FLOWER_LOGIN": ":".join(auth)} if auth else {})
    del environ["STEPWELL_DATABASE_URL"]
    process = start_flower(supervisor, port=port, environ=environ)
    process.wait_until_ready()
    return process, Flower(f"http://127.0.0.1:{port}", auth)
