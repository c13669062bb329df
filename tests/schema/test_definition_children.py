"""Definitions that call each other."""

import pytest

from stepwell_schema.definition import (
    BatchError,
    ChildRef,
    check_children,
    child_refs,
    load_definition,
    order_batch,
    raise_codes,
)


def stop(code):
    return {"code": code, "message": "m"}


def process(name, **fields):
    return load_definition({"name": name, "tasks": [{"id": "t", "switch": "end", **fields}]})


def caller(name, *children, patterns=(), version=0):
    entries = {child: {"name": child, "version": version} for child in children}
    action = {"type": "child_map", "children": entries} if children else None
    return process(name, action=action, on_error=[{"code": list(patterns), "goto": "end"}])


CARD = process(
    "card",
    on_error=[{"raise": stop("card_lost")}],
    switch=[
        {"case": "true", "raise": stop("card_lost")},
        {"case": "true", "panic": stop("reader_broken")},
        {"raise": stop("card_expired")},
    ],
)
CASH = process("cash", switch=[{"raise": stop("no_change")}])
STORED = {ChildRef("card", 0): CARD, ChildRef("cash", 0): CASH}


def messages(definition, **options):
    return [str(problem) for problem in check_children(definition, STORED.get, **options)]


def test_raise_codes_are_sorted_and_leave_out_panics():
    assert raise_codes(CARD) == ["card_expired", "card_lost"]


def test_child_refs_cover_each_kind_of_child_task():
    actions = [
        {"type": "child", "name": "a", "version": 2},
        {"type": "child_list", "name": "b", "over": []},
        {"type": "child_map", "children": {"y": {"name": "c"}, "x": {"name": "d"}}},
        {"type": "external"},
    ]
    tasks = [{"id": f"t{n}", "action": action, "switch": "end"} for n, action in enumerate(actions)]

    refs = child_refs(load_definition({"name": "p", "tasks": tasks}))

    assert [(task.id, ref.name, ref.version) for task, ref in refs] == [
        ("t0", "a", 2),
        ("t1", "b", 0),
        ("t2", "d", 0),
        ("t2", "c", 0),
    ]


def test_a_pattern_may_match_a_raise_of_any_child_or_an_invalid_output():
    patterns = ["card_%", "no_change", "output.invalid", "%.inv%"]

    assert messages(caller("till", "card", "cash", patterns=patterns)) == []


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("card_lots", 'did you mean "card_lost"?'),
        ("reader_broken", "it can catch card_expired, card_lost, output.invalid"),
        ("no_change", "it can catch"),
        ("http.%", "it can catch"),
    ],
)
def test_a_pattern_that_no_child_can_raise_is_refused(pattern, advice):
    (message,) = messages(caller("till", "card", patterns=["card_lost", pattern]))

    assert message.startswith(f'task "t", on_error[0].code[1]: "{pattern}" matches no code')
    assert advice in message


def test_patterns_on_other_tasks_are_not_checked():
    assert messages(caller("till", patterns=["anything"])) == []


def test_a_missing_child_is_reported_without_its_patterns():
    parent = caller("till", "crad", patterns=["card_lost"])

    assert messages(parent, known_names=lambda: ["card", "cash"]) == [
        'task "t", action.children.crad.name: no process "crad"; did you mean "card"?'
    ]


def test_a_missing_version_is_named():
    (message,) = messages(caller("till", "card", version=9), known_names=lambda: ["card"])

    assert message.endswith('no process "card" at version 9')


def test_a_process_that_names_itself_is_not_looked_up_unless_it_gives_a_version():
    entries = {
        "a": {"name": "p"},
        "b": {"name": "p", "version": 1},
        "c": {"name": "p", "version": 1},
    }
    definition = process(
        "p",
        action={"type": "child_map", "children": entries},
        on_error=[{"code": ["mine", "no_change"], "raise": stop("mine")}],
    )
    asked = []

    def find(ref):
        asked.append(ref)
        return CASH

    assert check_children(definition, find) == []
    assert asked == [ChildRef("p", 1)]


def ordered_names(*definitions):
    return [definition.name for definition in order_batch(definitions)]


def test_a_batch_puts_children_first_and_otherwise_keeps_its_order():
    batch = [
        caller("alone"),
        caller("top", "left", "right", "top", "elsewhere"),
        caller("other"),
        caller("right", "leaf"),
        caller("left", "leaf", version=3),
        caller("leaf"),
    ]

    assert ordered_names(*batch) == ["alone", "leaf", "right", "left", "top", "other"]


def test_a_long_chain_of_calls_is_ordered():
    chain = [caller(f"p{n}", f"p{n + 1}") for n in range(1500)]

    assert ordered_names(*chain) == [f"p{n}" for n in reversed(range(1500))]


def test_a_name_given_twice_is_refused():
    with pytest.raises(BatchError, match='"a" is given twice'):
        ordered_names(caller("a"), caller("b"), caller("a"))


def test_a_cycle_is_refused_and_spelt_out():
    with pytest.raises(BatchError, match=r': "b" -> "c" -> "b"$'):
        ordered_names(caller("a", "b"), caller("b", "c"), caller("c", "b"))
