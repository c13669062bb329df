"""Plain HTTP calls to a stack's API, and rows written straight into its database."""

import http.client
import uuid
from contextlib import closing
from datetime import UTC, datetime

import requests

from stepwell_engine.store.database import connect
from stepwell_schema.values import dumps, encode, loads

NOON = datetime(2031, 5, 4, 12, 0, 0, 123456, tzinfo=UTC)
NOON_MS = int(NOON.timestamp() * 1000)


class Api:
    def __init__(self, stack):
        self.stack = stack

    def send(self, method, path, body=None, **options):
        return self.request(method, f"/api{path}", body, **options)

    def request(self, method, path, body=None, **options):
        if body is not None:
            options["data"] = encode(body)
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, f"{self.stack.url}{path}", timeout=60, **options)

    def ok(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code == 200, response.text
        return loads(response.content)

    def get(self, path, **params):
        return self.ok("GET", path, params=params)

    def refusal(self, method, path, body=None, **options):
        """The status, code and text of an error reply."""
        response = self.send(method, path, body, **options)
        assert response.status_code >= 400, response.text
        assert response.headers["Content-Type"] == "application/json"
        return response.status_code, response.json()["code"], response.json()["error"]

    def execute(self, statement, values=None):
        with connect(self.stack.database_url) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

    def insert(self, table, **row):
        marks = ", ".join(f"%({column})s" for column in row)
        self.execute(f"INSERT INTO stepwell.{table} ({', '.join(row)}) VALUES ({marks})", row)

    def insert_instance(self, *, parent=None, payloads=None, **columns):
        """An instance in any state, which no worker will touch."""
        instance_id = str(uuid.uuid4())
        row = {
            "id": instance_id,
            "root_id": parent or instance_id,
            "parent_id": parent,
            "depth": 0,
            "process": "inserted",
            "version": 1,
            "created_at": NOON,
            "updated_at": NOON,
            "status": "completed",
            "task": "work",
            "phase": "ready",
            "pool": "default",
        }
        self.insert("instances", **row | columns)
        for position, (slot, value) in enumerate((payloads or {}).items()):
            self.insert(
                "payloads",
                instance_id=instance_id,
                slot=slot,
                position=position,
                value=dumps(value),
            )
        return instance_id


def long_poll(api, instance_id):
    """Begin to wait for an instance, and return a function that reads the answer.

    That gives up before the wait would, so an answer means that the waiter was roused.
    """
    connection = http.client.HTTPConnection("127.0.0.1", api.stack.port, timeout=20)
    # A first exchange shows that the server has taken the connection.
    connection.request("GET", "/healthz")
    connection.getresponse().read()
    connection.request("GET", f"/api/instances/{instance_id}?wait_ms=30000")

    def answer():
        with closing(connection):
            return loads(connection.getresponse().read())

    return answer
