"""Generated definitions that the checker accepts keep its promises when they run.

`CHECKER_EXAMPLES_FACTOR=50` tries fifty times as many, and `CHECKER_FIRST_SEED` other ones.
"""

import copy
import os
import random
import re
from collections import Counter
from decimal import Decimal

from stepwell_engine.machine import slots
from stepwell_engine.machine.declared import input_marks
from stepwell_engine.machine.marks import mask, of_type, trimmed
from stepwell_engine.machine.propagation import Propagation
from stepwell_engine.machine.state import Call
from stepwell_schema.checker import infer
from stepwell_schema.expressions import EvaluationError
from stepwell_schema.values import canonical, dumps
from tests.support.checker import (
    BOOLEAN,
    INTEGER,
    NULL,
    NUMBER,
    STRING,
    array,
    dictionary,
    either,
    fetch,
    obj,
    process,
    read,
    schema_of,
    secret,
    task,
)
from tests.support.machine import Driver, response
from tests.support.schemas import compiled

FACTOR = int(os.environ.get("CHECKER_EXAMPLES_FACTOR", "1"))
FIRST_SEED = int(os.environ.get("CHECKER_FIRST_SEED", "0"))
SCALARS = {
    "integer": [0, 1, 2, -1],
    "number": [Decimal("0.5"), Decimal("1.0"), 2],
    "string": ["a", "b", "", "1"],
    "boolean": [True, False],
}
KINDS = [*SCALARS, "array", "object"]
NOT_ABOUT_KINDS = re.compile(r"by zero|limit of|empty|0 to 34|at least 1")
# The checker refuses only where both sides are certainly arrays or objects.
COMPARES_SHAPES = re.compile(r"`[=!]=` cannot compare an (array|object) with an (array|object)")


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count * FACTOR)


def exactly(inferred):
    """Conforms to the type, where a key that it lacks is an error and is not dropped."""

    def sealed(schema):
        if isinstance(schema, list):
            return [*map(sealed, schema)]
        if not isinstance(schema, dict):
            return schema
        closed = {"additionalProperties": False} if "properties" in schema else {}
        return closed | {key: sealed(value) for key, value in schema.items()}

    return compiled(*map(sealed, schema_of(inferred)))


def random_schema(rng, depth, *, secret_share=0.0):
    def below():
        return random_schema(rng, depth - 1, secret_share=secret_share)

    simple = [INTEGER, INTEGER, NUMBER, STRING, STRING, BOOLEAN]
    simple += [{}, {"enum": ["a", "b"]}, {"enum": [1, None]}, {"type": ["integer", "string"]}]
    nested = [
        lambda: array(below()),
        lambda: array(below()),
        lambda: dictionary(below()),
        lambda: obj({"b": below()}, a=below()),
        lambda: obj({"b": INTEGER | {"default": 2}}, a=below()) | {"additionalProperties": STRING},
        lambda: either(
            obj(kind={"const": "a"}, a=below()), obj(kind=rng.choice(simple), b=below())
        ),
        lambda: either(below(), NULL),
    ]
    schema = rng.choice(nested)() if depth and rng.random() < 0.55 else rng.choice(simple)
    return secret(schema) if rng.random() < secret_share else schema


def random_input(rng, **options):
    members = [random_schema(rng, 2, **options) for _ in range(5)]
    return obj(dict(zip("de", members, strict=False)), **dict(zip("abc", members[2:], strict=True)))


def random_value(rng, schema):
    if "anyOf" in schema:
        return random_value(rng, rng.choice(schema["anyOf"]))
    if "const" in schema or "enum" in schema:
        return rng.choice(schema.get("enum") or [schema["const"]])
    kind = schema.get("type", ["null", *KINDS])
    kind = kind if isinstance(kind, str) else rng.choice(kind)
    if kind == "array":
        return [random_value(rng, schema.get("items", INTEGER)) for _ in range(rng.randrange(3))]
    if kind == "object":
        others = schema.get("additionalProperties")
        members = {} if others is None else dict.fromkeys(["a", "b", "1"], others)
        return {
            name: random_value(rng, member)
            for name, member in (members | schema.get("properties", {})).items()
            if name in schema.get("required", ()) or rng.random() < 0.5
        }
    return rng.choice(SCALARS.get(kind, [None]))


def with_other_secrets(rng, schema, value):
    if schema.get("secret"):
        return random_value(rng, schema)
    if "anyOf" in schema:
        is_tagged = schema["anyOf"][1] != NULL
        arm = schema["anyOf"][is_tagged and "b" in value]
        return None if value is None else with_other_secrets(rng, arm, value)
    if schema.get("type") == "array":
        return [with_other_secrets(rng, schema["items"], element) for element in value]
    if schema.get("type") == "object":
        members, others = schema.get("properties", {}), schema.get("additionalProperties")
        return {k: with_other_secrets(rng, members.get(k, others), v) for k, v in value.items()}
    return value


def paths(text, schema, *, is_sure=True):
    """Each path into the schema: (text, an arm's schema, whether it is certainly of that arm)."""
    if "anyOf" in schema:
        for arm in schema["anyOf"]:
            yield from paths(text, arm, is_sure=False)
        return
    if "type" not in schema or isinstance(schema["type"], list):
        is_text = schema.get("const") == "a" or "a" in schema.get("enum", ())
        yield text, STRING if is_text else INTEGER, is_sure and is_text
        return
    yield text, schema, is_sure
    for name, member in schema.get("properties", {}).items():
        yield from paths(f"{text}.{name}", member, is_sure=is_sure and name in schema["required"])
    if "items" in schema:
        yield from paths(f"{text}[0]", schema["items"], is_sure=False)
    if "additionalProperties" in schema and "properties" not in schema:
        yield from paths(f"{text}['1']", schema["additionalProperties"], is_sure=False)


FORMS = {
    "integer": [
        *["(<integer> + <integer>)", "(<integer> * <integer>)", "(<integer> % <integer>)"],
        *["-<integer>", "len(<array>)", "len(<string>)", "len(<object>)", "round(<number>)"],
        *["sum(<integers>)", "(max(<integers>) ?? <integer>)", "(unix_ms(<string>) ?? 0)"],
        "(<integers>[<integer>] ?? <integer>)",
        *["floor(<number>)", "abs(<integer>)", "(last(<integers>) ?? <integer>)"],
    ],
    "number": [
        *["(<number> - <number>)", "(<number> / <number>)", "+<number>", "<integer>"],
        *["round(<number>, <integer>)", "(number(<string>) ?? 0)", "(min(<numbers>) ?? <number>)"],
        *["sum(<numbers>)", "abs(<number>)"],
    ],
    "string": [
        *["(<string> + <string>)", "lower(<string>)", "upper(<string>)", "trim(<string>)"],
        *["join(<strings>, <string>)", "urlencode(<number>)", "(keys(<object>)[0] ?? '')"],
        *["to_json(<any>)", "slice(<string>, <integer>)", "string(<number>)", "base64(<string>)"],
        "replace(<string>, <string>, <string>)",
    ],
    "boolean": [
        *["(<number> < <number>)", "(<integer> >= <number>)", "(<any> == <string>)", "!<boolean>"],
        *["(<integer> != <any>)", "(<boolean> && <boolean>)", "(<boolean> || <boolean>)"],
        *["contains(<array>, <integer>)", "contains(<string>, <string>)", "<test>"],
        *["any(<each boolean>)", "all(<each boolean>)"],
    ],
    "array": [
        *[
            "[<any>, <any>]",
            "map(<each any>)",
            "filter(<each boolean>)",
            "chunk(<array>, <integer>)",
        ],
        *["flatten([<array>, <array>])", "flatten(map(<each array>))", "<strings>"],
        *["concat(<array>, <array>)", "slice(<array>, <integer>)", "unique(<numbers>)"],
        *["sort(<each number>)", "sort(<each string>)"],
    ],
    "object": [
        "{a: <any>, b: <any>}",
        "{a: <any>}",
        "{kind: 'a', a: <any>}",
        *["merge(<object>, <object>)"] * 2,
    ],
    "integers": ["[<integer>, <integer>]", "map(<each integer>)", "[]", "range(<integer>)"],
    "numbers": ["[<number>, <integer>]", "map(<each number>)"],
    "strings": ["split(<string>, <string>)", "keys(<object>)", "map(<each string>)"],
    "any": [
        "(<any> ?? <any>)",
        "<array>[0]",
        "<array>[<integer>]",
        "<object>[<string>]",
        "null",
        "first(<array>)",
        "find(<each boolean>)",
        "match(<string>, '(a)|(1?)')",
    ],
}
LITERALS = {
    **{kind: [dumps(value) for value in values] for kind, values in SCALARS.items()},
    "array": ["[]", "[1, 'a']"],
    "object": ["{}", "{a: 1}"],
}
TESTS = ["@ != null", "@ == null", "null != @", "@ == 1", "@ != 'a'", "@ == 'a'", "@ == true"]


class Writer:
    """Writes expressions that mostly have the kind asked for, over a few paths."""

    def __init__(self, rng, known):
        self.rng, self.known = rng, list(known)

    def write(self, kind, depth=3):
        rng = self.rng
        if rng.random() < 0.02 or (kind == "any" and (depth <= 0 or rng.random() < 0.7)):
            kind = rng.choice(KINDS)
        if kind in KINDS and (depth <= 0 or rng.random() < 0.3):
            return self.leaf(kind)
        if depth > 0 and rng.random() < 0.15:
            return self.fill(f"(<test> ? <{kind}> : <{kind}>)", depth)
        return self.fill(rng.choice(FORMS[kind]), depth)

    def fill(self, form, depth):
        def part(match):
            if match[2] == "test":
                return self.test(self.rng.choice(self.known)[0])
            return (self.each if match[1] else self.write)(match[2], depth - 1)

        return re.sub(r"<(each )?(\w+)>", part, form)

    def leaf(self, kind):
        rng = self.rng
        literal = rng.choice(LITERALS[kind])
        fitting = [(text, sure) for text, schema, sure in self.known if schema["type"] == kind]
        if not fitting or rng.random() < 0.15:
            return literal
        text, is_sure = rng.choice(fitting)
        if is_sure or rng.random() < 0.15:
            return text
        forms = [f"({text} ?? {literal})", f"({text} != null ? {text} : {literal})"]
        forms += [f"({self.test(text)} ? {text} : {literal})"]
        forms += [f"({self.test(text)} ? {literal} : {text})"]
        return rng.choice(forms)

    def test(self, text, depth=2):
        """A condition that tells something about the path, its parent, or the tag beside it."""
        rng = self.rng
        if depth and rng.random() < 0.35:
            other = text if rng.random() < 0.4 else rng.choice(self.known)[0]
            left, right = rng.sample([self.test(text, depth - 1), self.test(other, depth - 1)], 2)
            return rng.choice([f"!{left}", f"({left} && {right})", f"({left} || {right})"])
        parent = text.rpartition(".")[0]
        if any(known == f"{parent}.kind" for known, _, _ in self.known) and rng.random() < 0.7:
            return f"({parent}.kind {rng.choice(['==', '!='])} {rng.choice(['1', dumps('a')])})"
        subject = parent if "." in parent and rng.random() < 0.2 else text
        return f"({rng.choices(TESTS, [6, 6, 1, 1, 1, 1, 1])[0].replace('@', subject)})"

    def each(self, kind, depth):
        """An array and a lambda over it, whose parameter often hides another."""
        arrays = [entry for entry in self.known if "items" in entry[1]]
        text, schema, is_sure = self.rng.choice([*arrays * 3, ("[1, 2]", array(INTEGER), True)])
        known = [entry for entry in self.known if not entry[0].startswith("x")]
        known += [*paths("x", schema["items"])] * 3 + [("i", INTEGER, True)]
        body = Writer(self.rng, known).write(kind, depth)
        return f"{text if is_sure else f'({text} ?? [])'}, (x, i) => {body}"


def accepted_expressions(count, tally, **options):
    for seed in seeds(count):
        rng = random.Random(seed)
        schema = random_input(rng, **options)
        writer = Writer(rng, paths("input", schema))
        templates = [f"$: {writer.write('any', rng.randrange(1, 4))}" for _ in range(8)]
        tasks = [task(f"t{n}", "next", output=each) for n, each in enumerate(templates)]
        definition = read(process(*tasks, task("last"), input_schema=schema))
        inference = infer(definition)
        refused = {problem.task for problem in inference.problems}
        tally.update(refused=len(refused), accepted=len(templates) - len(refused))
        for id in sorted(inference.outputs.keys() - refused):
            yield rng, schema, definition, definition.tasks[id].output, inference.outputs[id]


def results(definition, template, *inputs):
    """The value for each input, or none at all if one fails for a reason that types cannot tell."""
    try:
        return [template.evaluate({"input": definition.input_schema.conform(v)}) for v in inputs]
    except EvaluationError as error:
        excused = NOT_ABOUT_KINDS.search(error.message) or COMPARES_SHAPES.search(error.message)
        assert excused, (template, inputs, error.message)
        return []


def test_an_accepted_expression_meets_no_wrong_kind_and_gives_its_type():
    tally = Counter()
    for rng, schema, definition, template, inferred in accepted_expressions(300, tally):
        conform = exactly(inferred).conform
        for _ in range(8):
            for value in results(definition, template, random_value(rng, schema)):
                assert canonical(conform(value)) == canonical(value), (template, schema)
                tally.update(["values"])
    assert tally["accepted"] > tally["refused"] > tally["accepted"] / 5
    assert tally["values"] > 6 * tally["accepted"]


def look_alike(left, right):
    """A secret that is null shows as null, so null and the mask count as the same."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(look_alike(left[k], right[k]) for k in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(look_alike, left, right))
    return left == right or (left, right) in [(None, "***"), ("***", None)]


def masked(definition, template, input, value, *, exact):
    roots = {"input": input_marks(definition, definition.input_schema.conform(input))}
    return mask(trimmed(Propagation(roots).template(template.node, exact=exact), value), value)


def test_what_is_shown_does_not_depend_on_the_secrets():
    tally = Counter()
    examples = accepted_expressions(200, tally, secret_share=0.2)
    for rng, schema, definition, template, inferred in examples:
        for _ in range(6):
            one = random_value(rng, schema)
            inputs = one, with_other_secrets(rng, schema, one)
            if pair := results(definition, template, *inputs):
                assert look_alike(*(mask(of_type(inferred, value), value) for value in pair))
                for exact in (True, False):
                    left, right = (
                        masked(definition, template, input, value, exact=exact)
                        for input, value in zip(inputs, pair, strict=True)
                    )
                    assert look_alike(left, right), (template, schema)
                tally.update(differed=pair[0] != pair[1], visible=left == pair[0])
    assert tally["differed"] > tally["accepted"] / 4
    assert tally["visible"] > tally["accepted"]


RESULT = obj({"b": INTEGER}, a=either(INTEGER, NULL))
PAYLOAD = obj(a=INTEGER)
FLOW_INPUT = obj({"a": INTEGER, "b": INTEGER}, c=BOOLEAN)


def random_graph(rng):
    """Only a fetch leads backward, so that no step routes for long."""
    ids = [f"t{n}" for n in range(rng.randint(2, 5))]
    shared = ["input.a", *(f"outputs.{id}.{rng.choice('ab')}" for id in rng.sample(ids, 2))]

    def number(own):
        one, other = rng.choices([*shared, *own], k=2)
        forms = [one, f"{one} + 1", f"({one} ?? {other}) + 1", f"({one} ?? 1) / 2"]
        forms += [f"({one} ?? 0) % 2", f"{one} ?? 'text'", f"input.c ? {one} : {other}"]
        forms += [f"{one.rpartition('.')[0]} == null ? 0 : {one} + 1"]
        return rng.choices(forms, [3, 6, 2, 1, 1, 0.5, 1, 1])[0]

    def case(own):
        one = rng.choice([*shared, *own])
        writer = Writer(rng, [(text, INTEGER, False) for text in [*shared, *own]])
        return f"{one} > 0" if rng.random() < 0.2 else writer.test(one)

    tasks = []
    for n, id in enumerate(ids):
        is_fetch = rng.random() < 0.6
        targets = ["end", *(f"${other}" for other in (ids if is_fetch else ids[n + 1 :]))]
        own = ["self.previous.a", *["self.result.a", "self.result.b"] * is_fetch]
        own += ["error.data.a", *(f"outputs.{ids[n - 1]}.{key}" for key in "aaab")] * (n > 0)
        output = {"a": f"$: {number(own)}", "b": f"$: {number(own)}"}
        output |= {"before": "$: self.previous"} if rng.random() < 0.2 else {}
        routes = [rng.choice(targets) for _ in range(rng.randrange(2))]
        routes.insert(rng.randint(0, len(routes)), "end" if id == ids[-1] else "next")
        switch = [{"case": case([*own, "self.output.a"]), "goto": to} for to in routes[:-1]]
        if rng.random() < 0.6:
            guard = rng.choice([rng.choice(shared), "self.output.a", "self.output.a"])
            switch.insert(
                0, {"case": f"{guard} == null", "goto": rng.choice(["end", rng.choice(targets)])}
            )
        tasks.append(task(id, [*switch, {"goto": routes[-1]}], output=output))
        if is_fetch:
            codes = rng.choice([["http.404"], ["http.%"], ["http.500"]])
            tasks[-1]["action"] = fetch(responses={"200": RESULT, "404": PAYLOAD})
            tasks[-1]["on_error"] = [{"code": codes, "goto": rng.choice(targets)}]
    output = {name: f"$: {number(['error.data.a'])}" for name in "ab"}
    return process(*tasks, input_schema=FLOW_INPUT, output=output)


def mended(document, tally):
    """The document with whatever the checker refuses replaced, leaving all that it just accepts."""
    while found := infer(read(document)).problems:
        for *above, key in {problem.path for problem in found}:
            place = document
            for step in above:
                place = place[step]
            harmless = "input.c" if key == "case" else "$: input.b"
            assert place[key] != harmless
            place[key] = harmless
            tally.update(["refused"])
    tally.update(unguarded_sums=len(re.findall(r'"\$: [\w.]+ \+ 1"', dumps(document))))
    return document


def test_an_accepted_process_meets_no_wrong_kind_on_any_route():
    tally = Counter()
    for seed in seeds(120):
        rng = random.Random(seed)
        document = mended(random_graph(rng), tally)
        first = Driver(dumps(document), {"c": True})
        inference = infer(first.definition)
        conformers = {slots.task_output(id): each for id, each in inference.outputs.items()}
        conformers[slots.OUTPUT] = inference.output
        conformers = {slot: exactly(each) for slot, each in conformers.items()}
        for _ in range(8):
            driver = copy.copy(first)
            driver.instance = copy.copy(first.instance)
            driver.values = {slots.INPUT: dumps(random_value(rng, FLOW_INPUT))}
            for _ in range(10):
                answers = [response(200, random_value(rng, RESULT))] * 4
                answers += [response(404, {"a": 1}), response(500)]
                driver.step(rng.choice(answers) if isinstance(driver.decide(), Call) else None)
                for slot in driver.transition.values.keys() & conformers.keys():
                    value = driver.value(slot)
                    assert canonical(conformers[slot].conform(value)) == canonical(value), document
                if driver.instance.status != "running":
                    break
            code = driver.instance.error_code or "http."
            assert code.startswith("http."), (driver.instance.error, dumps(document))
            tally.update([driver.instance.status])
    assert tally["completed"] > 400 * FACTOR
    assert tally["refused"] > tally["unguarded_sums"] > 20 * FACTOR
