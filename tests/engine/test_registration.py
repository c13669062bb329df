from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from stepwell_engine.errors import Invalid
from stepwell_engine.operations.registration import (
    Saved,
    apply_batch,
    put_definition,
    validate_definitions,
)
from tests.support.engine import as_json
from tests.support.registry import calling, plain, quiet_engine


@pytest.fixture
def engine(database):
    return quiet_engine(database)


def stored(engine):
    with engine.database.connection() as connection:
        query = "SELECT name, version FROM stepwell.definitions ORDER BY 1, 2"
        return connection.execute(query).fetchall()


def test_concurrent_writers_number_versions_with_no_gap_or_duplicate(engine):
    def write(number):
        if number % 2:
            return put_definition(engine, plain("a")).version
        batch = [plain("a", output=number), plain("b", output=number)]
        applied = apply_batch(engine, batch if number % 4 else batch[::-1])
        return next(saved.version for saved in applied if saved.name == "a")

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(write, range(24))) == list(range(1, 25))
    assert engine.catalog.choose("a").version == 24


def test_concurrent_batches_of_one_content_store_it_once(engine):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: apply_batch(engine, [plain("a")])[0], range(12)))
    assert sorted(saved.saved for saved in results) == [False] * 11 + [True]
    assert stored(engine) == [("a", 1)]


def test_a_batch_reuses_its_own_versions_but_not_those_of_a_put(engine):
    put_definition(engine, plain("a"))
    assert apply_batch(engine, [plain("a")]) == [Saved("a", 2, True)]
    apply_batch(engine, [plain("a", output=1)])

    assert apply_batch(engine, [dict(reversed(plain("a").items()))]) == [Saved("a", 2, False)]
    assert engine.catalog.choose("a").version == 2


def test_a_batch_stores_a_number_written_with_more_digits_as_a_new_version(engine):
    apply_batch(engine, [plain("a", output=Decimal("10.5"))])

    assert apply_batch(engine, [plain("a", output=Decimal("10.50"))]) == [Saved("a", 2, True)]


def test_a_changed_child_gives_every_ancestor_a_new_version(engine):
    family = [calling("top", "middle"), plain("apart"), calling("middle", "leaf")]
    apply_batch(engine, [*family, plain("leaf")])

    assert apply_batch(engine, [*family, plain("leaf", output=1)]) == [
        Saved("leaf", 2, True),
        Saved("middle", 2, True),
        Saved("top", 2, True),
        Saved("apart", 1, False),
    ]
    pins = [engine.catalog.get("top", version).pins.processes for version in (1, 2)]
    assert pins == [{"middle": 1}, {"middle": 2}]


def test_a_child_outside_the_batch_is_pinned_from_its_channel(engine):
    apply_batch(engine, [plain("leaf")], channel="trial")
    put_definition(engine, plain("leaf"))
    apply_batch(engine, [calling("top", "leaf", "top")], channel="trial")

    assert engine.catalog.get("top", 1).pins.processes == {"leaf": 1}
    with pytest.raises(Invalid, match='on channel "other"'):
        apply_batch(engine, [calling("top", "leaf")], channel="other")


def test_a_numbered_child_may_be_stored_by_the_same_batch(engine):
    batch = [calling("top", ("leaf", 1)), plain("leaf")]
    assert apply_batch(engine, batch) == [Saved("leaf", 1, True), Saved("top", 1, True)]
    assert apply_batch(engine, batch) == [Saved("leaf", 1, False), Saved("top", 1, False)]


def test_a_numbered_child_that_the_batch_does_not_create_undoes_it(engine):
    apply_batch(engine, [plain("leaf")])
    with pytest.raises(Invalid, match="version 2"):
        apply_batch(engine, [calling("top", ("leaf", 2)), plain("leaf")])
    assert stored(engine) == [("leaf", 1)]


@pytest.mark.parametrize("operation", [apply_batch, validate_definitions])
@pytest.mark.parametrize(
    ("batch", "text"),
    [
        ([], "at least one"),
        (plain("a"), "array"),
        ([plain(f"p{n}") for n in range(501)], "limit of 500"),
        ([plain("a"), plain("a")], "twice"),
        ([calling("a", "b"), calling("b", "a")], "cycle"),
        ([plain("grind"), calling("a", "grnid")], 'did you mean "grind"'),
        ([plain("a"), calling("b", ("a", 3))], "version 3"),
        ([plain("a"), {"name": "b", "tasks": []}], 'process "b": tasks'),
        ([plain("a"), None], r"definitions\[1\]"),
    ],
)
def test_a_bad_batch_is_refused_whole(engine, operation, batch, text):
    with pytest.raises(Invalid, match=text):
        operation(engine, batch)
    assert stored(engine) == []


def test_a_chain_of_five_hundred_is_applied_leaf_first(engine):
    chain = [calling(f"p{n}", f"p{n + 1}") for n in range(499)] + [plain("p499")]
    applied = apply_batch(engine, chain)
    assert [saved.name for saved in applied] == [document["name"] for document in reversed(chain)]


def test_required_config_must_be_set_at_registration(database):
    schema = {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]}
    document = plain("pay", config_schema=schema)
    with pytest.raises(Invalid, match="GENROC_PAY_KEY"):
        put_definition(quiet_engine(database), document)
    assert put_definition(quiet_engine(database, {"GENROC_PAY_KEY": "k"}), document).version == 1


def test_validate_describes_in_request_order_and_stores_nothing(engine):
    shared = {"Size": {"type": "integer"}}
    schema = {"type": "object", "properties": {"size": {"$ref": "#/$defs/Size"}}}
    leaf = plain("leaf", input_schema=schema) | {"$defs": shared}

    assert as_json(validate_definitions(engine, [calling("top", "leaf"), leaf])) == [
        {"process": "top", "tasks": {"call0": {"action_type": "child"}}},
        {
            "process": "leaf",
            "process_input": schema,
            "$defs": shared,
            "tasks": {"work": {"action_type": ""}},
        },
    ]
    assert stored(engine) == []


@pytest.mark.parametrize("register", [put_definition, apply_batch, validate_definitions])
def test_a_type_error_or_a_child_that_does_not_fit_is_refused(engine, register):
    put_definition(engine, plain("leaf", input_schema={"required": ["sku"]}))
    for document, fault in [
        (plain("top", output="$: outputs.work"), 'process "top": output: '),
        (calling("top", "leaf"), 'process "top": task "call0", .*sku'),
    ]:
        with pytest.raises(Invalid, match=fault):
            register(engine, document if register is put_definition else [document])
    assert stored(engine) == [("leaf", 1)]


def test_validate_gives_the_inferred_schemas(engine):
    actions = {
        "fetch": {"type": "fetch", "url": "http://shop.example", "body": "$: input > 1"},
        "list": {"type": "child_list", "name": "leaf", "over": ["$: input / 2"]},
        "map": {"type": "child_map", "children": {"a": {"name": "leaf", "input": "$: input"}}},
    }
    tasks = [{"id": name, "action": action, "switch": "next"} for name, action in actions.items()]
    tasks.append({"id": "sum", "output": "$: input + 1", "switch": "end"})
    top = plain("top", input_schema={"type": "integer"}, tasks=tasks, output="${ outputs.sum }")

    described, _ = as_json(validate_definitions(engine, [top, plain("leaf")]))
    assert described["process_output"] == {"type": "string"}
    assert {name: task.get("input") for name, task in described["tasks"].items()} == {
        "fetch": {"type": "boolean"},
        "list": {"type": "array", "items": {"type": "number"}, "minItems": 1, "maxItems": 1},
        "map": {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]},
        "sum": None,
    }
    assert described["tasks"]["sum"] == {"action_type": "", "output": {"type": "integer"}}


def test_an_undo_pins_its_child_and_registers_its_pool(engine):
    undo = {"action": {"type": "child", "name": "refund"}, "pool": "bank"}
    parent = {"name": "order", "tasks": [{"id": "pay", "undo": undo, "switch": "end"}]}
    with pytest.raises(Invalid, match=r'undo\.action\.name: no process "refund"'):
        apply_batch(engine, [parent])

    apply_batch(engine, [parent, plain("refund")])

    assert engine.catalog.choose("order").pins.processes == {"refund": 1}
    with engine.database.connection() as connection:
        assert ("bank",) in connection.execute("SELECT name FROM stepwell.pools").fetchall()
