"""Whatever can be made slow is counted as work."""

from copy import copy
from decimal import Decimal

import pytest

from stepwell_schema import work
from stepwell_schema.expressions import EvaluationError
from stepwell_schema.values import InvalidJson, decode
from tests.support import schemas
from tests.support.expressions import compiled
from tests.support.machine import Driver, child

SCOPE = {
    "input": {
        "rows": [0] * 100,
        "numbers": [1] * 2000,
        "empties": [[]] * 2000,
        "blanks": [""] * 2000,
        "object": {str(n): 0 for n in range(2000)},
        "text": "1" * 100_000,
        "spaces": " " * 100_000,
        "pattern": "%j" * 128,
        "long": 10**999,
        "longs": [10**999] * 5,
        "half": Decimal("0.5"),
    }
}
SLOW = {
    "a long body": " || ".join(["x == 1"] * 180) + " || (" + "+".join(["x"] * 180) + ") == 1 "
    "|| [" + ",".join(["x"] * 500) + "] == null",
    "contains in an array": "contains(input.numbers, 0)",
    "contains among long numbers": "contains(input.longs, 0.5)",
    "contains in a string": "contains(input.text, '12')",
    "sum": "sum(input.numbers)",
    "min": "min(input.numbers)",
    "max": "max(input.longs)",
    "flatten": "flatten(input.empties)",
    "join": "join(input.blanks, '')",
    "keys": "keys(input.object)",
    "split": "split(input.text, '12')",
    "trim": "trim(input.spaces)",
    "number": "number(input.spaces)",
    "unix_ms": "unix_ms(input.text)",
    "urlencode": "urlencode(input.text)",
    "round": "round(input.long)",
    "floor": "floor(input.long)",
    "format_number": "format_number(input.long, 2)",
    "string": "string(input.long)",
    "replace": "replace(input.text, '12', '')",
    "starts_with": "starts_with(input.text, input.text)",
    "match": "match(input.text, '2')",
    "a large pattern": "match('', `\\pL{10}`)",
    "concat": "concat(input.numbers, [])",
    "slice": "slice(input.text, 1)",
    "unique": "unique(input.numbers)",
    "unique strings": "unique([input.text])",
    "sort": "sort([input.text, input.spaces], s => s)",
    "sort by long numbers": "sort(input.longs, n => n)",
    "range": "range(2000)",
    "merge": "merge(input.object, {})",
    "to_json": "to_json(input.numbers)",
    "base64": "base64(input.text)",
    "from_base64": "from_base64(input.spaces)",
    "sha256": "sha256(input.text)",
    "hmac_sha256": "hmac_sha256(input.text, '')",
    "format_time": "format_time(0, input.pattern) + format_time(0, input.pattern)",
    "equal strings": "input.text == input.spaces",
    "a long key": "input.object[input.text]",
    "equal numbers": "input.long == input.half",
    "ordered numbers": "input.long < input.half",
    "arithmetic": "input.long - input.long",
    "a sign": "-input.long",
}


@pytest.fixture
def small_allowance(monkeypatch):
    """The real one is met in test_poison.py."""
    monkeypatch.setattr(work, "MAX_WORK", 100_000)


@pytest.mark.parametrize("body", SLOW.values(), ids=SLOW)
def test_what_is_slow_runs_out_of_work_when_repeated(small_allowance, body):
    assert compiled(f"$: len(map([0], x => {body}))").evaluate(SCOPE) == 1
    with pytest.raises(EvaluationError, match="units of work"):
        compiled(f"$: len(map(input.rows, x => {body}))").evaluate(SCOPE)


def test_ordinary_work_on_a_large_input_takes_a_small_part_of_the_allowance():
    rows = [{"sku": f"s{n}", "price": Decimal("19.90"), "count": n % 5} for n in range(10_000)]
    total = "$: sum(map(filter(input, r => r.count > 0), r => round(r.price * r.count, 2)))"
    allowance = work.Allowance()
    assert compiled(total).evaluate({"input": rows}, allowance) == 398_000
    assert allowance.left > 0.97 * work.MAX_WORK


NUMBERS = "input_schema: {type: array, items: {type: integer}}"
CASE = "{case: 'contains(input, 1)', goto: end}"


def test_the_templates_of_a_task_share_its_work_and_the_next_task_starts_afresh(small_allowance):
    def ending(*cases):
        tasks = [
            f"{{id: t{n}, switch: [{f'{CASE}, ' * count}{{goto: next}}]}}"
            for n, count in enumerate(cases)
        ]
        text = f"{NUMBERS}\ntasks: [{', '.join(tasks)}, {{id: last, switch: end}}]"
        return Driver(text, [0] * 30_000).step().ending

    assert ending(3, 3, 3) == ("completed", None)
    assert ending(4) == ("failed", "engine.expression")


PICKY = "{type: array, items: {type: integer, multipleOf: 2}}"


def test_checking_children_s_inputs_and_outputs_is_the_task_s_work(small_allowance):
    def parent(children):
        action = (
            f"{{type: child_list, name: kid, over: {['$: input'] * children}, "
            f"result_schema: {PICKY}}}"
        )
        kid = f"name: kid\ninput_schema: {PICKY}\ntasks: [{{id: t, switch: end}}]"
        text = f"{NUMBERS}\ntasks: [{{id: t, action: {action}, switch: end}}]"
        return Driver(text, [0] * 5000, children=[kid]).step()

    assert parent(4).ending == ("failed", "engine.spawn")
    assert parent(2).collect(*[child(output=[0] * 5000)] * 2).ending == ("completed", None)
    assert parent(2).collect(*[child(output=[0] * 10_000)] * 2).ending[1] == "engine.collect"


def collecting(output):
    driver = Driver(
        "tasks: [{id: t, action: {type: child_list, name: kid, over: [1, 2]}, "
        "output: '$: len(self.result)', switch: end}]",
        children=["{name: kid, tasks: [{id: t, switch: end}]}"],
    )
    driver.step().collect(*[child(output=output)] * 2)
    return driver


def test_children_s_outputs_that_would_swell_in_memory_are_not_read():
    assert collecting('"' + "," * 5_000_001).instance.status == "completed"
    driver = collecting([[]] * 2_500_001)
    assert driver.ending == ("failed", "engine.collect")
    assert "commas and opening brackets" in driver.instance.error


LONG = "x" * 5_000_000


@pytest.mark.parametrize(
    ("schema", "element"),
    [
        ({"properties": {"a": {"default": LONG[:1_000_000]}}}, {}),
        ({"properties": {LONG[:1_000_000]: {"default": 0}}}, {}),
        ({"uniqueItems": True}, [LONG]),
        ({"not": {"enum": [[]]}}, [LONG]),
        ({"pattern": "^x*$"}, LONG),
    ],
    ids=["a long default", "a long name", "uniqueItems", "enum", "pattern"],
)
def test_conforming_counts_the_text_that_it_reads_or_adds(schema, element):
    conforming = schemas.compiled({"items": schema})
    assert len(conforming.conform([element])) == 1
    assert "5000000 steps" in schemas.mismatch(conforming, [copy(element) for _ in range(100)])


@pytest.mark.parametrize(
    ("pattern", "text"), [(r"^[\p{L} ]{1,100}$", "Žofie Dvořáková"), ("^[^<>]{0,1000}$", "x" * 500)]
)
def test_an_honest_pattern_is_not_charged_its_worst_case(pattern, text):
    texts = [text] * 5000
    assert schemas.compiled({"items": {"pattern": pattern}}).conform(texts) == texts


def test_exponents_cannot_make_a_small_document_vast():
    assert len(decode(b"[%s0]" % (b"1e999," * 16_777))) == 16_778
    with pytest.raises(InvalidJson, match="numbers together"):
        decode(b"[%s0]" % (b"1e999," * 16_778))


def test_outputs_have_64_mib_together_and_one_that_is_replaced_counts_once():
    def ending(tail):
        big = [f"{{id: t{n}, output: '$: input', switch: next}}" for n in range(7)]
        twice = "[{case: 'self.previous == null', goto: $again}, {goto: next}]"
        again = f"{{id: again, output: '$: input', switch: {twice}}}"
        last = f"{{id: last, output: {tail}, switch: end}}"
        text = f"input_schema: {{type: string}}\ntasks: [{', '.join([*big, again, last])}]"
        return Driver(text, "é" * (4 * 2**20 - 2) + "a").step().ending

    assert ending("abcdef") == ("completed", None)
    assert ending("abcdefg") == ("failed", "engine.expression")
