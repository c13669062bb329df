"""Workers' real handlers as the outcomes of offline tests."""

import asyncio
import sys
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from stepwell import TaskError
from stepwell.testing import Failure, InvalidTest, Processes, explore, load_tests
from stepwell_engine.offline.scenario import read_scenario
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps

PRICE = {
    "type": "external",
    "input": {"count": "$: input.count"},
    "result_schema": {"required": ["total"], "properties": {"total": {"type": "number"}}},
    "raises": {"sold_out": {"required": ["left"], "properties": {"left": {"type": "integer"}}}},
}
RULES = [
    {"code": ["sold_out"], "raise": {"code": "gone", "message": "${ error.data.left } left"}},
    {"raise": {"code": "unknown", "message": "${ error.code }"}},
]


@dataclass
class Order:
    count: int


@dataclass
class Price:
    total: float


def definition(**task):
    price = {"id": "price", "action": PRICE, "on_error": RULES, "output": "$: self.result"}
    return {
        "name": "shop",
        "input_schema": {"required": ["count"], "properties": {"count": {"type": "integer"}}},
        "tasks": [price | {"switch": "end"} | task],
        "output": "$: outputs.price",
    }


@pytest.fixture
def run_with(tmp_path):
    def run_with(outcomes, commands=None, **task):
        (tmp_path / "shop.json").write_text(dumps(definition(**task)))
        processes = Processes(tmp_path / "shop.json")
        return processes.run("shop", {"count": 3}, outcomes={"price": outcomes}, commands=commands)

    return run_with


def plain(task):
    return {"total": task.input.pop("count") * 1.1}


def typed(order: Order) -> Price:
    return Price(order.count * 1.5)


async def awaited(order: Order) -> Price:
    await asyncio.sleep(0)
    return Price(order.count * 2.5)


def crashing(task):
    raise KeyError("no such shelf")


@pytest.mark.parametrize(
    ("handler", "total"), [(plain, "3.3000000000000003"), (typed, "4.5"), (awaited, "7.5")]
)
def test_what_a_handler_returns_is_the_result(run_with, handler, total):
    result = run_with({"handler": handler, "after": "2h"})
    assert (result.output, result.crashes) == ({"total": Decimal(total)}, [])
    assert result.elapsed == timedelta(hours=2)
    assert [request.body for request in result.requests["price"]] == [{"count": 3}]


def test_an_async_handler_runs_in_an_async_test(run_with):
    async def test():
        return run_with({"handler": awaited}).status

    assert asyncio.run(test()) == "completed"


def test_a_handler_sees_its_task_on_the_virtual_clock(run_with):
    seen = []
    run_with({"handler": lambda task: seen.append(task) or {"total": 1}}, timeout="1d")
    (task,) = seen
    assert (task.process, task.version, task.task) == ("shop", 1, "price")
    assert task.instance_id == "00000000-0000-7000-8000-000000000001"
    assert task.waiting_since == datetime(2030, 1, 1, tzinfo=UTC)
    assert task.deadline == datetime(2030, 1, 2, tzinfo=UTC)
    assert (task.result_schema["required"], list(task.raises)) == (["total"], ["sold_out"])
    assert (task.wait(), task.should_stop) == (False, False)


def test_a_declared_error_goes_through_on_error(run_with):
    async def handler(task):
        raise TaskError("sold_out", "", {"left": 2})

    result = run_with({"handler": handler})
    assert (result.error_code, result.error, result.crashes) == ("gone", "2 left", [])


def raising(error):
    def handler(task):
        raise error

    return handler


@dataclass
class Other:
    colour: str


def mistyped(other: Other):
    return {"total": 1}


@pytest.mark.parametrize(
    ("handler", "words"),
    [
        (crashing, "KeyError: 'no such shelf'"),
        (raising(SystemExit(3)), "SystemExit: 3"),
        (raising(TaskError("closed", "shut")), "does not declare this code"),
        (
            raising(TaskError("sold_out", "none", {"left": "two"})),
            "its outcome: error.data",
        ),
        (lambda task: {"total": "much"}, "refuses its outcome: result validation"),
        (lambda task: {"total": {1}}, "is not JSON"),
        (mistyped, "cannot take this input"),
    ],
)
def test_a_crash_loses_an_only_once_task_when_the_lease_ends(run_with, handler, words):
    result = run_with({"handler": handler}, only_once=True)
    assert (result.error, result.elapsed) == ("external.lost", timedelta(seconds=30))
    (crash,) = result.crashes
    assert crash.startswith('the handler of task "price" of "shop" crashed:\n')
    assert words in crash


def test_after_a_crash_any_other_task_is_offered_again(run_with):
    result = run_with([{"handler": crashing}, {"handler": crashing}, {"handler": typed}])
    assert (result.status, len(result.crashes)) == ("completed", 2)
    assert [one.elapsed.total_seconds() for one in result.requests["price"]] == [0, 30, 60]


def test_a_task_is_not_offered_again_while_it_is_paused_or_once_it_is_cancelled(run_with):
    outcomes = [{"handler": crashing}, {"handler": typed}]
    paused = run_with(outcomes, [{"at": "1s", "do": "pause"}, {"at": "1h", "do": "resume"}])
    assert paused.status == "completed"
    assert [one.elapsed.total_seconds() for one in paused.requests["price"]] == [0, 3600]

    cancelled = run_with(outcomes, [{"at": "1s", "do": "cancel"}])
    assert (cancelled.status, len(cancelled.requests["price"])) == ("cancelled", 1)


def test_a_handler_that_always_crashes_lets_its_task_time_out_or_fails_the_test(run_with):
    result = run_with({"handler": crashing}, timeout="1d")
    assert (result.error, len(result.crashes)) == ("external.timeout", 10)

    with pytest.raises(Failure, match="the run can never end") as failure:
        run_with({"handler": crashing})
    assert str(failure.value).count("Traceback") == 1
    assert str(failure.value).count('File "') == 1
    assert str(failure.value).endswith("KeyError: 'no such shelf'")


def test_a_handler_in_the_wrong_place_is_refused_with_the_remedy(run_with):
    with pytest.raises(AttributeError, match="is a worker's handler, give it as"):
        run_with(typed)
    with pytest.raises(InvalidTest, match="is a worker's handler, give it as"):
        run_with(awaited)
    with pytest.raises(InvalidTest, match="result: cannot stand beside handler"):
        run_with({"handler": typed, "result": {}})
    with pytest.raises(InvalidTest, match="only a test file gives one by its name"):
        run_with({"handler": "handlers.py:price"})
    fetch = {"type": "fetch", "url": "http://shop.example", "responses": {"200": {}}}
    with pytest.raises(InvalidTest, match="only for an external task that a worker can claim"):
        run_with({"handler": typed}, action=fetch, on_error=None, output=1)


# In test files

HANDLERS = """
    import stepwell

    worker = stepwell.Worker()

    @worker.task("shop", "price")
    def price(task):
        from prices import EACH
        return {"total": task.input["count"] * EACH}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("STEPWELL_URL", raising=False)

    def project(code=HANDLERS, *, handler="handlers.py:price", each=2, name="a", files=None):
        test = {"name": "t", "process": "shop", "input": {"count": 3}}
        test |= {"outcomes": {"price": {"handler": handler}}}
        test |= {"expect": {"output": {"total": 3 * each}}}
        texts = {
            "shop.json": dumps(definition(timeout="1m")),
            "shop.test.json": dumps({"definitions": ["shop.json"], "tests": [test]}),
            "handlers.py": textwrap.dedent(code),
            "prices.py": f"EACH = {each}",
            "unrelated.py": "raise SystemExit('imported')",
            **(files or {}),
        }
        for file, text in texts.items():
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / file).write_text(text)
        return tmp_path / name

    return project


def test_projects_whose_modules_have_the_same_names_are_kept_apart(project):
    path = list(sys.path)
    cases = load_tests(project(each=2, name="a"), project(each=5, name="b"))
    assert [case.run().output["total"] for case in cases * 2] == [6, 15, 6, 15]
    assert sys.path == path
    assert not {"handlers", "prices"} & sys.modules.keys()


def test_a_handler_may_be_in_a_package(project):
    files = {
        "steps/__init__.py": "EACH = 2",
        "steps/money.py": "from . import EACH\nasync def price(task): return {'total': 3 * EACH}",
    }
    (case,) = load_tests(project(handler="steps/money.py:price", files=files))
    assert case.run().status == "completed"


def test_a_module_that_the_tests_have_imported_is_shared(project, monkeypatch):
    folder = project()
    monkeypatch.syspath_prepend(folder)
    import prices

    try:
        prices.EACH = 7
        with pytest.raises(Failure, match='"total": 21'):
            load_tests(folder)[0].run()
    finally:
        del sys.modules["prices"]


def test_a_failed_test_shows_the_crash(project):
    with pytest.raises(Failure) as failure:
        load_tests(project("def price(task):\n    return 1 / 0"))[0].run()
    assert 'handlers.py", line 2, in price' in str(failure.value)
    assert str(failure.value).endswith("ZeroDivisionError: division by zero")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"handler": "handlers.py"}, "must name a Python file and a function"),
        ({"handler": "os:system"}, "must name a Python file and a function"),
        ({"handler": 7}, "must name a Python file and a function"),
        ({"handler": "handler.py:price"}, 'did you mean "handlers.py"'),
        ({"handler": "a\0.py:price"}, "there is no file"),
        ({"handler": "handlers.py:prise"}, 'has no function "prise"; did you mean "price"'),
        ({"handler": "json.py:f", "files": {"json.py": ""}}, "another module is called json"),
        ({"handler": "a.b.py:f", "files": {"a.b.py": ""}}, "take the dots out"),
        ({"code": "def price(:"}, "SyntaxError"),
        ({"code": "import not_installed"}, "No module named 'not_installed'"),
        ({"code": "raise SystemExit"}, "cannot be imported"),
        ({"code": f"{HANDLERS}\n    worker.run()"}, 'put that under `if __name__ == "__main__":`'),
    ],
)
def test_a_handler_that_cannot_be_had_is_reported_at_its_line(project, given, words):
    with pytest.raises(InvalidTest) as refusal:
        load_tests(project(**given))
    assert "shop.test.json:1: tests[0].outcomes.price.handler: " in str(refusal.value)
    assert words in str(refusal.value)


def test_neither_exploring_nor_the_engine_imports_a_handler(project):
    folder = project("open(__file__ + '.imported', 'w').close()")
    assert explore(folder).complete

    # A server reads tests only so, when it replays an export or a finding.
    outcomes, problems = {"price": {"handler": f"{folder}/handlers.py:price"}}, Problems()
    library = Processes(folder / "shop.json")._library
    read_scenario(
        {"process": "shop", "input": {"count": 1}, "outcomes": outcomes}, library, problems
    )
    assert ["must be a function" in str(one) for one in problems.found] == [True]
    assert not (folder / "handlers.py.imported").exists()
