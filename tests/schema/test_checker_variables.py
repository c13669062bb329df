"""What registration makes of `vars_schema`, `set` and `labels`."""

import pytest

from stepwell_schema.definition import read_definition
from tests.support.checker import (
    INTEGER,
    STRING,
    accepted,
    array,
    branch,
    fetch,
    obj,
    output_type,
    problems,
    process,
    refusal,
    secret,
    task,
)

VARS = obj({"n": INTEGER | {"default": 0}, "m": INTEGER, "s": STRING, "xs": array(INTEGER)})
NEEDS_M = "$: vars.m + 1"


def with_vars(*tasks, **keys):
    return process(*tasks, vars_schema=VARS, **keys)


def reader_refusal(**keys):
    [problem] = read_definition(process(task("a"), **keys))[1]
    return str(problem)


def test_a_variable_without_a_default_may_be_null():
    document = with_vars(task("a"), output="$: vars")
    assert (
        output_type(document) == "{m: integer|null, n: integer, s: null|string, xs: [integer]|null}"
    )
    assert '"m" has no `default`' in refusal(with_vars(task("a", output=NEEDS_M)))


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ({"n": "one"}, "must be an integer, but is a string"),
        ({"n": "$: vars.n / 2"}, "set.n: must be an integer, but is a number; `round(…)`"),
        ({"n": None}, "must be an integer, but is null"),
        ({"n": "$: vars.m"}, "add ?? …"),
        ({"n": "$: input.u"}, "its type is unknown"),
        ({"xs": ["$: input.s"]}, "set.xs: each element must be an integer"),
        ({"xss": []}, 'set.xss: there is no variable "xss"; did you mean "xs"?'),
        ({"n": "$: vars.nn"}, '`vars` has no "nn"'),
        ({"n": "$: m + 1"}, "did you mean `vars.m`?"),
        ({"n": "$: self.output"}, "of a task with an output"),
    ],
)
def test_a_set_that_is_refused(values, text):
    assert text in refusal(with_vars(task("a", set=values)))


def bounded(**values):
    schema = obj(
        n=INTEGER | {"minimum": 0, "maximum": 9, "default": 0},
        s=STRING | {"maxLength": 3, "default": ""},
        xs=array(INTEGER) | {"maxItems": 3, "default": []},
    )
    return process(task("a", set=values), vars_schema=schema)


def test_the_bounds_of_a_computed_value_are_left_until_it_is_stored():
    accepted(bounded(n="$: vars.n + 1", s="#${ vars.n }", xs="$: concat(vars.xs, [vars.n])"))


@pytest.mark.parametrize("value", [-1, "$: 10", "$: input.i", "$: vars.n / 2"])
def test_a_bounded_variable_refuses_what_is_known_not_to_fit(value):
    assert "must be an integer" in refusal(bounded(n=value))


def test_a_set_sees_the_result_and_the_new_output_and_can_clear_a_variable():
    values = {"n": "$: self.result + self.output + outputs.a + self.status", "m": None}
    accepted(with_vars(task("a", action=fetch(result_schema=INTEGER), set=values)))


def test_an_undeclared_result_cannot_be_stored():
    document = with_vars(task("a", action=fetch(), set={"n": "$: self.result"}))
    assert "add a `result_schema`" in refusal(document)


def test_variables_must_be_declared():
    assert "declare it in the definition's `vars_schema`" in refusal(
        process(task("a", set={"n": 1}))
    )
    assert "add `vars_schema`" in refusal(process(task("a", output="$: vars.n")))


def guarded(*tasks, **keys):
    """The tasks run only where `vars.m` was found not to be null."""
    stop = {"case": "vars.m == null", "raise": {"code": "unset", "message": "m"}}
    return with_vars(task("guard", [stop, {"goto": "next"}]), *tasks, **keys)


def test_a_guard_holds_until_the_variable_is_set():
    clear = {"m": "$: input.oi"}
    accepted(guarded(task("a", "next", set={"n": 1}), task("b", output=NEEDS_M), output=NEEDS_M))
    accepted(guarded(task("a", output=NEEDS_M, set=clear | {"n": NEEDS_M})))
    for document in [
        guarded(task("a", "next", set=clear), task("b", output=NEEDS_M)),
        guarded(task("a", branch(("vars.m > 0", "end"), "end"), set=clear)),
        guarded(task("a", set=clear), output=NEEDS_M),
        guarded(task("a", "next", output=NEEDS_M), task("b", "$a", set=clear)),
    ]:
        assert "may be null" in refusal(document)


def test_a_failed_action_sets_nothing_so_the_guard_holds():
    failing = task("a", action=fetch(), set={"m": None}, on_error=[{"goto": "$b"}])
    accepted(guarded(failing, task("b", output=NEEDS_M)))


def test_a_case_speaks_of_the_new_value():
    first = task("a", branch(("vars.m == null", "end"), "next"), set={"m": "$: input.oi"})
    accepted(with_vars(first, task("b", output=NEEDS_M)))


def test_a_guard_ends_with_the_variable_that_it_indexes_by():
    def document(values):
        first = task("a", branch(("input.xs[vars.n] == null", "end"), "next"))
        return with_vars(
            first, task("b", "next", set=values), task("c", output="$: input.xs[vars.n] + 1")
        )

    assert problems(document({"m": 1})) == []
    assert "may be null" in refusal(document({"n": 1}))


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({}, "each variable in `properties`"),
        (INTEGER, "each variable in `properties`"),
        (obj(n=INTEGER), '"n" would start as null'),
        (VARS | {"additionalProperties": INTEGER}, "allows undeclared keys"),
        (VARS | {"patternProperties": {"^k": INTEGER}}, "allows undeclared keys"),
        (VARS | {"not": obj(n={"const": 5})}, "for the whole object"),
        (obj({"n": INTEGER | {"default": "x"}}), "the default does not conform"),
    ],
)
def test_a_vars_schema_that_is_refused(schema, text):
    assert text in reader_refusal(vars_schema=schema)


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        ({"a b": "x"}, 'the key "a b" must be'),
        ({"a": "x" * 256}, "labels.a: is longer than the limit of 255"),
        ({"a": "$: instance.id"}, "labels.a: reads `instance`, but a label can read only `input`"),
        (dict.fromkeys("abcdefghijklmnopqrstu", "x"), "21 are over the limit of 20"),
    ],
)
def test_labels_that_cannot_be_read(labels, text):
    assert text in reader_refusal(labels=labels)


def test_a_label_is_a_scalar_or_null():
    accepted(process(task("a"), labels={"a": "$: input.os", "b": 1, "c": None, "d": "${input.b}"}))
    for label in ("$: input.xs", "$: input.u", {"x": 1}):
        assert refusal(process(task("a"), labels={"a": label})).startswith("labels.a: must be")


@pytest.mark.parametrize("label", ["$: input.pin", "x${ len(input.pin) }", "$: input.pin == ''"])
def test_a_label_from_a_secret_is_refused(label):
    schema = obj(pin=secret(STRING), user=STRING)
    labels = {"user": "$: input.user", "a": label}
    assert refusal(process(task("a"), input_schema=schema, labels=labels)).startswith(
        "labels.a: is made from a secret"
    )


@pytest.mark.parametrize("label", ["$: input.login.key", "k-${ input.login.key }"])
def test_a_label_from_a_credential_is_refused(label):
    call = task("a", action=fetch(auth={"bearer": "$: input.login.key"}))
    schema = obj(login=obj(key=STRING, user=STRING))
    labels = {"user": "$: input.login.user", "a": label}
    assert refusal(process(call, input_schema=schema, labels=labels)).startswith(
        "labels.a: is made from a secret"
    )
