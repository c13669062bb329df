"""Rulesets over HTTP. What a run does is the rules engine's own tests' concern."""

import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from stepwell_engine.errors import SetupError
from stepwell_engine.rules import Limits
from stepwell_engine.settings import read_settings
from stepwell_schema.values import dumps
from stepwell_workers.shared.threads import MAX_RULE_RUNS_AT_ONCE
from tests.support.api import Api
from tests.support.rulesets import install_functions, mapping, rule
from tests.support.waiting import wait_until

SERVERS = {"STEPWELL_DATABASE_URL": "postgresql:///a", "STEPWELL_REDIS_URL": "redis://localhost"}

FUNCTIONS = """
import sys, threading, time
import urllib3

pool = urllib3.PoolManager(maxsize=4)
turn = threading.Lock()

def double(ctx, config):
    ctx.set("data.doubled", ctx.eval(config["of"]) * 2)

def ask(ctx, config):
    with turn:
        time.sleep(0.002)
    ctx.set("data.status", pool.request("GET", config["url"], retries=False).status)

def leave(ctx, config):
    sys.exit("otter-4471")

def fussy(ctx, config):
    ctx.set("data.size", config)

fussy.prepare = lambda config: config["size"]
map = double
"""


def setting(value):
    return [rule(mapping("data.value", value))]


def put(api, name, rules, **fields):
    reply = api.ok("PUT", "/rulesets", {"name": name, "rules": rules, **fields})
    assert reply.keys() == {"name", "version", "saved"}
    return reply["version"], reply["saved"]


def evaluate(api, name, **body):
    return api.ok("POST", f"/rulesets/{name}/evaluate", body)


def test_only_a_body_equal_to_the_latest_reuses_its_version(api, name):
    reordered = [dict(reversed(setting(Decimal("1.50"))[0].items()))]
    assert put(api, name, setting(Decimal("1.5"))) == (1, True)
    assert put(api, name, reordered, error_context_path=None) == (1, False)
    assert put(api, name, setting(Decimal("1.5")), error_context_path="data.faults") == (2, True)
    assert put(api, name, setting(Decimal("1.5"))) == (3, True)
    assert put(api, name, setting(1)) == (4, True)
    assert put(api, name, setting(True)) == (5, True)


def test_concurrent_puts_leave_no_gap_or_duplicate(api, name):
    with ThreadPoolExecutor(12) as pool:
        different = list(pool.map(lambda n: put(api, name, setting(n)), range(12)))
        alike = list(pool.map(lambda _: put(api, name, setting("same")), range(12)))

    assert sorted(different) == [(version, True) for version in range(1, 13)]
    assert sorted(alike) == [(13, False)] * 11 + [(13, True)]
    for value, (version, _) in enumerate(different):
        assert evaluate(api, name, version=version)["data"] == {"value": value}


def test_a_version_is_read_as_it_was_put(api, name):
    rules = [rule(mapping("data.value", Decimal("0.10")), note="nul \x00 and ž")]
    options = {"error_context_path": "metadata.faults", "error_context_limit": 4}
    put(api, name, rules, **options)
    put(api, name, setting(2))

    first = api.get(f"/rulesets/{name}", version=1)
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", first.pop("created_at"))
    assert first == {"name": name, "version": 1, "rules": rules, **options}
    assert "0.10" in api.send("GET", f"/rulesets/{name}?version=1").text
    assert api.get(f"/rulesets/{name}").keys() == {"name", "version", "created_at", "rules"}
    assert api.get(f"/rulesets/{name}", version=0)["version"] == 2


def test_the_list_pages_through_versions_newest_first(api, name):
    for value in range(3):
        put(api, name, setting(value))
    put(api, f"{name}-other", setting(0))

    first = api.get("/rulesets", name=name, limit=2)
    rest = api.get("/rulesets", name=name, limit=2, after=first["page"]["after"])
    assert [item["version"] for item in first["items"] + rest["items"]] == [3, 2, 1]
    assert rest["items"][0].keys() == {"name", "version", "created_at"}
    assert api.get("/rulesets", name=name, sort="name", order="asc")["items"][0]["version"] == 1
    assert api.get("/rulesets", name=name, created_before=1)["items"] == []


def test_a_process_may_have_the_same_name(api, name):
    api.ok("PUT", "/definitions", {"name": name, "tasks": [{"id": "a", "switch": "end"}]})
    assert api.refusal("GET", f"/rulesets/{name}")[0] == 404
    assert put(api, name, setting(1)) == (1, True)


@pytest.mark.parametrize("name", ["_", "9", "a.b-c_D", "x" * 128])
def test_a_name_may_be_short_long_or_dotted(api, name):
    put(api, name, setting(1))
    assert evaluate(api, name)["name"] == name


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("name", name) for name in ("", ".a", "-a", "a/b", "a b", "a\n", "ž", "x" * 129, 5)],
        *[("rules", rules) for rules in (None, [], setting(1)[0], "[]", [5])],
        *[("error_context_path", path) for path in (5, "data", "elsewhere.faults")],
        *[("error_context_limit", limit) for limit in (0, -1, True, "3", Decimal("1.5"))],
        ("version", 1),
    ],
)
def test_a_bad_put_names_its_field_and_stores_nothing(api, name, field, value):
    body = {"name": name, "rules": setting(1), field: value}
    status, code, text = api.refusal("PUT", "/rulesets", body)
    assert (status, code) == (400, "invalid")
    assert field in text
    assert api.get("/rulesets", name=name)["items"] == []


def test_a_refusal_gives_every_problem_with_its_position(api, name):
    rules = [rule(), rule({"name": "unheard_of", "input": {}}, priority=-1)]
    _, _, text = api.refusal("PUT", "/rulesets", {"name": name, "rules": rules})
    for position in ("rules[0].tasks", "rules[1].priority", "rules[1].tasks[0].function.name"):
        assert position in text


@pytest.mark.parametrize("unknown", ["unheard-of", "a%00b", "%C5%BE", "x" * 300])
def test_an_unknown_name_is_not_found(api, unknown):
    for version in (0, 1):
        assert api.refusal("GET", f"/rulesets/{unknown}?version={version}")[0] == 404
        assert api.refusal("POST", f"/rulesets/{unknown}/evaluate", {"version": version})[0] == 404


def test_an_unknown_version_is_not_found_until_it_is_put(api, name):
    put(api, name, setting(1))
    refusal = (404, "not_found", f'ruleset "{name}" has no version 2; its latest is 1')
    assert api.refusal("GET", f"/rulesets/{name}?version=2") == refusal
    assert api.refusal("POST", f"/rulesets/{name}/evaluate", {"version": 2}) == refusal
    put(api, name, setting(2))
    assert evaluate(api, name, version=2)["data"] == evaluate(api, name)["data"] == {"value": 2}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("data", []),
        ("data", {"n": 10**400}),
        ("metadata", "{}"),
        ("channel", 5),
        *[("bucket", bucket) for bucket in (-1, 100, True, "5", Decimal("0.5"))],
        *[("version", version) for version in (-1, 2**31, "1")],
        *[("trace", trace) for trace in (1, "true")],
        ("temp_data", {}),
    ],
)
def test_a_bad_message_names_its_field(api, name, field, value):
    put(api, name, setting(1))
    status, code, text = api.refusal("POST", f"/rulesets/{name}/evaluate", {field: value})
    assert (status, code) == (400, "invalid")
    assert field in text


def test_null_leaves_a_field_of_the_message_out(api, name):
    put(api, name, setting(1))
    fields = ("payload", "data", "metadata", "channel", "bucket", "version", "trace")
    reply = evaluate(api, name, **dict.fromkeys(fields))
    parts = {"data", "metadata", "temp_data", "errors", "audit_trail"}
    assert reply.keys() == {"name", "version", "outcome", *parts}
    assert (reply["version"], reply["outcome"], reply["data"]) == (1, "ok", {"value": 1})


def test_a_stored_ruleset_keeps_its_error_context(api, name):
    checks = [{"logic": False, "message": "no"}] * 3
    rules = [rule({"name": "validation", "input": {"rules": checks}})]
    put(api, name, rules, error_context_path="data.faults", error_context_limit=2)
    assert len(evaluate(api, name)["data"]["faults"]) == 2


def test_a_stored_ruleset_runs_although_a_put_would_refuse_it(api, name):
    body = {"name": name, "rules": [rule(mapping("data.kind", {"type": "card"}), conditon=False)]}
    status, _, text = api.refusal("PUT", "/rulesets", body)
    assert (status, '"$type"' in text, "conditon" in text) == (400, True, True)
    api.insert("rulesets", name=name, version=1, document=dumps(body), digest=bytes(32))
    assert evaluate(api, name)["data"] == {"kind": "string"}


def test_each_limit_is_a_setting():
    limits = {"steps": 1, "ops_budget": 2, "written_bytes": 3}
    limits |= {"depth": 4, "array_index": 5, "time_ms": 6}
    environ = {f"STEPWELL_RULES_{name.upper()}": str(value) for name, value in limits.items()}
    assert read_settings(SERVERS).rule_limits == Limits()
    assert read_settings(SERVERS | environ).rule_limits == Limits(**limits)
    for variable in environ:
        for text in ("0", "ten", "9" * 12):
            with pytest.raises(SetupError, match=variable):
                read_settings(SERVERS | {variable: text})


def test_other_requests_are_answered_while_endless_runs_take_every_thread(stack):
    most = {"STEPS": 10**9, "WRITTEN_BYTES": 2**30, "TIME_MS": 600_000}
    server = stack.start_api({f"STEPWELL_RULES_{name}": str(most[name]) for name in most})
    api = Api(stack)
    idle = {"name": "filter", "input": {"condition": False, "on_reject": "skip"}}
    begin = {"name": "log", "input": {"message": "a run began"}}
    put(api, "endless", [rule(begin), rule(idle, loop={"max": 2**62})])

    with ThreadPoolExecutor(MAX_RULE_RUNS_AT_ONCE + 4) as pool:
        runs = [pool.submit(evaluate, api, "endless") for _ in range(MAX_RULE_RUNS_AT_ONCE + 4)]
        try:
            wait_until(lambda: server.output().count("a run began") == MAX_RULE_RUNS_AT_ONCE)
            api.ok("PUT", "/definitions", {"name": "p", "tasks": [{"id": "a", "switch": "end"}]})
            assert put(api, "other", setting(1)) == (1, True)
            assert len(api.get("/rulesets")["items"]) == 2
            assert not any(run.done() for run in runs)
        finally:
            server.kill()


def test_a_function_is_found_by_its_entry_point_and_missed_once_it_is_gone(stack, tmp_path):
    stack.start_api(install_functions(tmp_path, FUNCTIONS, ["double", "leave"]))
    api = Api(stack)
    rules = [rule({"name": "double", "input": {"of": {"var": "data.n"}}})]
    put(api, "doubling", rules)
    put(api, "leaving", [rule({"name": "leave", "input": {}})])
    left = evaluate(api, "leaving")
    assert left["errors"][0]["code"] == "FUNCTION_ERROR"
    assert "otter" not in str(left)
    assert evaluate(api, "doubling", data={"n": 21})["data"] == {"n": 21, "doubled": 42}

    stack.api.stop()
    stack.start_api()
    reply = evaluate(api, "doubling", data={"n": 21})
    assert (reply["outcome"], reply["errors"][0]["code"]) == ("error", "FUNCTION_NOT_FOUND")
    assert api.get("/rulesets/doubling")["rules"] == rules
    assert api.refusal("PUT", "/rulesets", {"name": "doubling", "rules": rules})[0] == 400


def test_a_functions_prepare_shapes_its_config_or_refuses_the_put(stack, tmp_path):
    stack.start_api(install_functions(tmp_path, FUNCTIONS, ["fussy"]))
    api = Api(stack)
    put(api, "sized", [rule({"name": "fussy", "input": {"size": 4}})])
    assert evaluate(api, "sized")["data"] == {"size": 4}
    body = {"name": "sized", "rules": [rule({"name": "fussy", "input": {}})]}
    assert api.refusal("PUT", "/rulesets", body)[0] == 400


def test_concurrent_runs_of_a_function_can_share_a_lock_and_connections(stack, tmp_path):
    stack.start_api(install_functions(tmp_path, FUNCTIONS, ["ask"]))
    api = Api(stack)
    put(api, "asking", [rule({"name": "ask", "input": {"url": f"{stack.url}/healthz"}})])
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: evaluate(api, "asking"), range(60)))
    assert [reply["data"] for reply in replies] == [{"status": 200}] * 60


def test_a_function_with_a_built_ins_name_stops_both_servers_from_starting(stack, tmp_path):
    environ = install_functions(tmp_path, FUNCTIONS, ["map"])
    for server in [stack.start_api(environ, wait=False), stack.start_worker(environ, wait=False)]:
        assert server.wait(timeout=60) == 1
        assert "built-in" in server.output()
        assert "Traceback" not in server.output()


def test_long_numbers_are_kept_in_a_ruleset_and_in_a_message(api, name):
    numbers = [12345678901234567890123, Decimal("0.12345678901234567890123")]
    put(api, name, setting({"merge": [numbers, {"var": "data.given"}]}))
    assert evaluate(api, name, data={"given": numbers})["data"]["value"] == numbers * 2
