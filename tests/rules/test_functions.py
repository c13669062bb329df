import sys

import pytest

from stepwell.rules import InvalidRuleset, Limits, RuleError, Ruleset
from stepwell_engine.errors import SetupError
from stepwell_engine.rules import StoredRuleset, installed_functions
from tests.rules.builders import check, codes, put, rule, task, trail, var


def calling(function, config=None, **options):
    return Ruleset(rule(task("t", "f", config)), functions={"f": function}, **options)


def test_a_function_reads_and_writes_through_copies():
    def function(ctx, config):
        for value in (ctx.get("data.list"), ctx.payload, config["list"]):
            value.append("stray")
        seen = [ctx.eval(config["logic"]), ctx.payload, len(config["list"]), ctx.secret("a.b")]
        ctx.set("data.seen", seen)
        seen.clear()
        ctx.add_error("NOTE", f"{ctx.workflow_id} {ctx.task_id} {ctx.loop_counter}", "data.list")

    ruleset = calling(function, {"logic": var("data.list"), "list": []}, secrets={"a": {"b": "s"}})
    for _ in range(2):
        result = ruleset.run(payload=[2], data={"list": [1]})
        assert result.data == {"list": [1], "seen": [[1], [2], 1, "s"]}
        assert [(e["message"], e["path"]) for e in result.errors] == [("r t None", "data.list")]


def test_an_error_keeps_the_writes_but_records_no_changes():
    def function(ctx, config):
        ctx.set("data.a", 1)
        raise RuleError("SOLD_OUT", "none left")

    result = calling(function).run()
    assert (result.data, result.audit_trail[0]["changes"]) == ({"a": 1}, [])
    assert [(e["code"], e["message"]) for e in result.causes] == [("SOLD_OUT", "none left")]


@pytest.mark.parametrize(
    "function",
    [
        lambda ctx, config: {}["hush"],
        lambda ctx, config: sys.exit("hush"),
        lambda ctx, config: "hush",
        lambda ctx, config: True,
        lambda ctx, config: ctx.set("data.a", {"hush"}),
    ],
)
def test_any_other_fault_is_told_only_to_the_log(function, caplog):
    result = calling(function).run()
    assert codes(result.causes) == ["FUNCTION_ERROR"]
    assert "hush" not in repr(result)
    assert caplog.records[0].exc_info


def test_logic_that_fails_in_a_function_is_a_logic_error():
    assert codes(calling(lambda ctx, _: ctx.eval({"throw": "x"})).run().causes) == ["LOGIC_ERROR"]


def test_a_function_does_not_catch_a_limit_by_accident():
    def function(ctx, config):
        try:
            ctx.set("data.a.100001", 1)
        except Exception:
            return 200

    assert codes(calling(function).run().errors) == ["LIMIT_EXCEEDED"]


class Doubler:
    def prepare(self, config):
        return config["n"] * 2

    def __call__(self, ctx, doubled):
        ctx.set("data.n", doubled)


def test_prepare_replaces_the_config_or_refuses_the_ruleset():
    assert calling(Doubler(), {"n": 4}).run().data == {"n": 8}
    with pytest.raises(InvalidRuleset, match=r"tasks\[0\].function.input: .*KeyError"):
        calling(Doubler(), {})


def test_operators_take_and_give_values():
    tasks = put("t", {"data.a": {"pair": [var("data.n"), "x"]}, "data.b": {"fail": 1}})
    operators = {"pair": lambda a, b: [b, a], "fail": lambda a: {}["hush"]}
    result = Ruleset(rule(tasks), operators=operators).run(data={"n": 1})
    assert (result.data["a"], trail(result)) == (["x", 1], [("t", 500)])
    assert "hush" not in repr(result)


def test_a_secret_can_be_tested_but_never_shows():
    secret = {"secret": "api.key"}
    tasks = check("same", {"==": [secret, {"cat": ["hu", "sh"]}]}), check("leak", {"throw": secret})
    result = Ruleset(rule(*tasks), secrets={"api": {"key": "hush"}}).run()
    assert trail(result) == [("same", 200), ("leak", 400)]
    assert "hush" not in repr(result)


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(package, entry):
        (folder := tmp_path / f"{package}-1.0.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[stepwell.rule_functions]\n{entry}\n")
        monkeypatch.syspath_prepend(tmp_path)

    (tmp_path / "stamping.py").write_text(
        "def stamp(ctx, config): ctx.set('data.stamp', config)\n"
        "def picky(ctx, config): pass\n"
        "picky.prepare = lambda config: 1 / 0\n"
    )
    installed_functions.cache_clear()
    yield install
    installed_functions.cache_clear()
    sys.modules.pop("stamping", None)


def test_an_entry_point_is_found_and_a_given_function_wins_over_it(install):
    install("one", "f = stamping:stamp")
    assert Ruleset(rule(task("t", "f", 5))).run().data == {"stamp": 5}
    assert trail(calling(lambda ctx, config: 202).run()) == [("t", 202)]


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ("map = stamping:stamp", "name of a built-in"),
        ("f = stamping:picky", "same name"),
        ("g = stamping:absent", "cannot be imported"),
        ("g = stamping", "not callable"),
    ],
)
def test_an_unusable_entry_point_is_a_setup_error(install, entry, fault):
    install("one", "f = stamping:stamp")
    install("two", entry)
    with pytest.raises(SetupError, match=fault):
        installed_functions()


def test_a_stored_ruleset_fails_only_the_task_whose_function_is_unusable(install):
    install("one", "picky = stamping:picky")
    rules = [rule(*(task(name, name, {}, continue_on_error=True) for name in ("gone", "picky")))]
    ruleset = StoredRuleset(rules, error_context_path=None, error_context_limit=32, limits=Limits())
    assert codes(ruleset.run().errors) == ["FUNCTION_NOT_FOUND", "FUNCTION_ERROR"]
