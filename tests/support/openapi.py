"""The OpenAPI document's operations, and a stack that holds what its examples name."""

import json
from contextlib import closing, contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import quote

from jsonschema import Draft202012Validator

from stepwell_api.app import create_app
from stepwell_api.openapi.definition import definition_components
from stepwell_api.openapi.document import openapi_document
from stepwell_engine.store.database import Database
from stepwell_engine.wake_ups import WakeUp
from tests.support.api import Api
from tests.support.callers import NO_REDIS
from tests.support.engine import Rig
from tests.support.stack import audited_stack


def idle_app():
    """It has every route, but nothing behind them."""
    engine = Rig(database=SimpleNamespace(max_connections=8)).engine
    return create_app(engine, None, broker=NO_REDIS, auth=True)


DOCUMENT = openapi_document(idle_app())


def replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


@dataclass
class Operation:
    method: str
    path: str
    spec: dict

    @property
    def body(self):
        return self.spec.get("requestBody", {}).get("content", {}).get("application/json")

    def example(self, replacements=None):
        """The example request's parts, with some texts in them replaced."""
        parts = {"path": {}, "query": {}, "header": {}, "body": self.body and self.body["example"]}
        for parameter in self.spec["parameters"]:
            if "example" in parameter:
                parts[parameter["in"]][parameter["name"]] = parameter["example"]
        return json.loads(replaced(json.dumps(parts), replacements or {}))

    def play(self, api, replacements=None):
        parts = self.example(replacements)
        path = self.path.format(**{key: quote(text) for key, text in parts["path"].items()})
        return api.request(
            self.method, path, parts["body"], params=parts["query"], headers=parts["header"]
        )


OPERATIONS = {
    spec["operationId"]: Operation(method.upper(), path, spec)
    for path, by_method in DOCUMENT["paths"].items()
    for method, spec in by_method.items()
}
INSTANCE_ID = OPERATIONS["get_instance"].example()["path"]["id"]
CLAIM_TOKEN = OPERATIONS["release"].example()["body"]["token"]
TOKEN_ID = OPERATIONS["revoke_token"].example()["path"]["id"]


def faults(value, schema):
    """Here a reply's objects are closed, so that a field which the document lacks is a fault."""
    checker = Draft202012Validator(
        schema | {"components": _CLOSED}, format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    return [f"{error.json_path}: {error.message}" for error in checker.iter_errors(value)]


def _closed(value):
    if isinstance(value, list):
        return [_closed(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _closed(inner) for key, inner in value.items()}
    is_record = value.get("type") == "object" and "properties" in value
    return {"additionalProperties": False} | copy if is_record else copy


_CLOSED = {"schemas": _closed(DOCUMENT["components"]["schemas"]) | definition_components()}


class Scene:
    """The API with no worker, so that no definition it is given can send a request."""

    def __init__(self, api, rig):
        self.api, self.rig = api, rig

    def play(self, name, replacements=None):
        reply = OPERATIONS[name].play(self.api, replacements)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def waiting_instance(self):
        body = OPERATIONS["start_instance"].example()["body"] | {"idempotency_key": None}
        instance_id = self.api.ok("POST", "/instances", body)["id"]
        self._step(instance_id)
        return instance_id

    def claimed_task(self):
        """The token of a claim."""
        self.waiting_instance()
        return self.play("claim")["items"][0]["token"]

    def paused_instance(self):
        instance_id = self.waiting_instance()
        self.play("pause", {INSTANCE_ID: instance_id})
        return instance_id

    def failed_instance(self):
        instance_id = self.waiting_instance()
        self.play("signal_instance", {INSTANCE_ID: instance_id})
        self._step(instance_id)
        return instance_id

    def _step(self, instance_id):
        [(step,)] = self.rig.sql("SELECT step FROM stepwell.instances WHERE id = %s", instance_id)
        self.rig.work(WakeUp(instance_id, step, "default", None, None))


@contextmanager
def example_scene(databases):
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        audited_stack(database_url=database_url, redis_url=redis_url) as stack,
        closing(Database(database_url)) as database,
    ):
        stack.start_api()
        scene = Scene(Api(stack), Rig(database))
        for name in ("apply_batch", "put_ruleset", "put_schedule", "create_token"):
            scene.play(name)
        yield scene
