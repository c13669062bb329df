"""The OpenAPI document against the routes, and its examples against a real server."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from stepwell_api.openapi.document import openapi_document
from stepwell_api.routing import Routes
from stepwell_engine.machine.pacing import TurnRequest, digest_of
from stepwell_engine.operations.rate_limits import take_turns
from stepwell_engine.records import Id, Record, about
from tests.support.openapi import (
    CLAIM_TOKEN,
    DOCUMENT,
    INSTANCE_ID,
    OPERATIONS,
    TOKEN_ID,
    example_scene,
    faults,
    idle_app,
)


@pytest.fixture(scope="module")
def scene(databases):
    with example_scene(databases) as scene:
        yield scene


def test_it_is_valid_openapi_3_1():
    assert [error.message for error in OpenAPIV31SpecValidator(DOCUMENT).iter_errors()] == []


def test_it_is_served_with_no_token_and_no_database():
    assert idle_app().test_client().get("/api/openapi.json").json == DOCUMENT


def test_every_route_under_api_is_in_it():
    routes = {
        (method, re.sub(r"<(\w+:)?(\w+)>", r"{\2}", rule.rule))
        for rule in idle_app().url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/") or rule.rule in ("/healthz", "/metrics")
    }
    assert {(operation.method, operation.path) for operation in OPERATIONS.values()} == routes


class Parcel(Record):
    """The parcel."""

    id: Id
    weight: Annotated[Any, about("In kilograms.")] = None
    note: Annotated[str | None, about("For the carrier.", "Fragile")] = None


def test_a_route_and_its_record_are_all_that_a_reply_and_its_description_take():
    app, routes = idle_app(), Routes("parcels", "Things to send.")

    @routes.route("GET", "/parcel", permission="public")
    def get_parcel() -> Parcel:
        """Read the parcel."""
        return Parcel(INSTANCE_ID, weight=Decimal("0.10000000000000000000"))

    app.register_blueprint(routes.blueprint)
    with app.test_request_context("/api/parcel"):
        reply = app.make_response(app.view_functions["parcels.get_parcel"]())
    assert reply.data.decode() == f'{{"id":"{INSTANCE_ID}","weight":0.10000000000000000000}}'

    document = openapi_document(app)
    operation = document["paths"]["/api/parcel"]["get"]
    assert operation["summary"] == "Read the parcel."
    assert operation["responses"]["200"] == {
        "description": "The parcel.",
        "content": {
            "application/json": {
                "schema": {"$ref": "#/components/schemas/Parcel"},
                "example": {"id": INSTANCE_ID, "note": "Fragile"},
            }
        },
    }
    assert document["components"]["schemas"]["Parcel"] == {
        "type": "object",
        "properties": {
            "id": {"type": "string", "format": "uuid"},
            "weight": {"description": "In kilograms."},
            "note": {"type": "string", "description": "For the carrier."},
        },
        "required": ["id"],
    }


def test_it_gives_the_permissions_and_bounds_that_the_routes_declare():
    claim, health = OPERATIONS["claim"], OPERATIONS["health"]
    assert (claim.spec["x-permission"], claim.spec["security"]) == ("worker", [{"bearer": []}])
    assert (health.spec["x-permission"], health.spec["security"]) == ("public", [])
    assert faults({"worker_id": "w" * 255, "limit": 100, "task": None}, claim.body["schema"]) == []
    for wrong in ({"worker_id": ""}, {"task": "a\n."}, {"limit": 101}, {"limit": "1"}, {"x": 1}):
        assert faults({"worker_id": "w"} | wrong, claim.body["schema"]), wrong
    nameless_task = {"name": "p", "tasks": [{"switch": "end"}]}
    assert faults(nameless_task, OPERATIONS["put_definition"].body["schema"])


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_described_and_its_examples_fit_their_schemas(name):
    operation = OPERATIONS[name]
    assert operation.spec["summary"]
    assert all(one["description"] for one in operation.spec["parameters"])
    examples = [p for p in operation.spec["parameters"] if p["required"] or "example" in p]
    examples += [operation.body] if operation.body else []
    for status, reply in operation.spec["responses"].items():
        examples += [] if status == "204" else reply["content"].values()
    assert [fault for each in examples for fault in faults(each["example"], each["schema"])] == []


def prepare(scene, name):
    """Bring about the state that the example assumes, and give the real ids for its own."""
    match name:
        case "renew" | "release" | "report_crash" | "resolve":
            return {CLAIM_TOKEN: scene.claimed_task()}
        case "resume":
            return {INSTANCE_ID: scene.paused_instance()}
        case "retry" | "abandon" | "export_instance":
            return {INSTANCE_ID: scene.failed_instance()}
        case "list_limits" | "reset_limit":
            request = TurnRequest(digest_of("sms"), timedelta(hours=1), None, "remind", "send")
            take_turns(scene.rig.engine, [request])
        case "list_events":
            scene.play("post_event")
        case "revoke_token":
            return {TOKEN_ID: scene.play("create_token")["id"]}
    if "webhook" in name:
        scene.play("put_webhook")
        scene.play("receive_webhook")
    scene.play("put_schedule")
    return {INSTANCE_ID: scene.waiting_instance()}


def unlike(example, real, path="$"):
    """Where the example shows a field or a type that the real reply does not have."""
    if type(example) is not type(real):
        return [path]
    if isinstance(example, dict):
        pairs = [(inner, real.get(key, ...), f"{path}.{key}") for key, inner in example.items()]
        return [place for pair in pairs for place in unlike(*pair)]
    if isinstance(example, list) and example:
        return min(
            (unlike(example[0], item, f"{path}[]") for item in real), key=len, default=[path]
        )
    return []


def documented(operation, reply):
    """The document's entry for a real reply, which has to fit it, and the reply's value."""
    media_type = reply.headers["Content-Type"].partition(";")[0]
    content = operation.spec["responses"][str(reply.status_code)]["content"][media_type]
    value = reply.json() if media_type == "application/json" else reply.text
    assert faults(value, content["schema"]) == []
    return content, value


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_example_request_gets_a_reply_like_the_example(scene, name):
    reply = OPERATIONS[name].play(scene.api, prepare(scene, name))
    assert reply.status_code == 200, reply.text
    content, value = documented(OPERATIONS[name], reply)
    assert unlike(content["example"], value) == [], value


@pytest.mark.parametrize(
    "name", [name for name in OPERATIONS if INSTANCE_ID in str(OPERATIONS[name].example())]
)
def test_replies_about_a_failed_or_unknown_instance_are_documented(scene, name):
    for instance_id in (scene.failed_instance(), INSTANCE_ID):
        reply = OPERATIONS[name].play(scene.api, {INSTANCE_ID: instance_id})
        if reply.status_code == 204:
            assert "204" in OPERATIONS[name].spec["responses"]
        else:
            documented(OPERATIONS[name], reply)


def test_each_list_documents_the_sorts_that_it_takes(scene):
    said, taken = {}, {}
    for name, operation in OPERATIONS.items():
        for parameter in operation.spec["parameters"]:
            if parameter["name"] == "sort":
                path = operation.path.format(id=INSTANCE_ID)
                needed = {"name": "refund"} if path.endswith("/channels") else {}
                refusal = scene.api.request("GET", path, params={"sort": "?", **needed})
                taken[name] = refusal.json()["error"].partition("one of ")[2].split(", ")
                said[name] = parameter["schema"]["enum"]
    assert said == taken != {}
