"""The type of an expression, and what is wrong with it. One that is in error has the empty type."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from stepwell_schema.checker.advice import Advice, as_one_kind, as_test, fix_for, no_such_key
from stepwell_schema.checker.guards import Facts, literal_of, place_of
from stepwell_schema.checker.scope import END_STATUSES, NotInScope, Scope
from stepwell_schema.definition.model import event_of
from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.functions import (
    FUNCTIONS,
    MAX_PATTERNS,
    Form,
    Function,
    LambdaGiving,
)
from stepwell_schema.problems import did_you_mean, path_text
from stepwell_schema.types.algebra import (
    array_from,
    element_at,
    elements,
    literal,
    member_of,
    union,
    without_null,
)
from stepwell_schema.types.describe import describe
from stepwell_schema.types.fit import Misfit, misfit
from stepwell_schema.types.model import (
    BOOLEAN,
    INTEGER,
    NEVER,
    NULL,
    NUMBER,
    STRING,
    UNDECLARED,
    Mark,
    Member,
    Object,
    Scalar,
    Type,
    flatten,
    holds_secret,
    kinds_of,
    object_of,
)
from stepwell_schema.values import Json, dumps, is_number

_UNKNOWN_ADVICE = "; its schema is `{}`, so declare what it holds"
_ANY_KIND = frozenset(["unknown", "undeclared"])


class Fault(NamedTuple):
    position: int
    message: str
    advice: Advice


class ExpressionChecker:
    """For the expressions of one leaf."""

    def __init__(self, scope: Scope, *, heeds_guards: bool = True) -> None:
        self.faults: list[Fault] = []
        self.tests: dict[nodes.Expression, Fault | None] = {}
        """Each `? :`, `==` and `!=` whose operands are known: its fault if it can never hold."""
        self.parameter_names: set[str] = set()
        self.reads_secret = False
        self._scope = scope
        self._heeds_guards = heeds_guards
        self._guards = scope.world.guards
        self._parameters: dict[int, Type] = {}
        self._why_null: dict[nodes.Expression, Callable[[], str | None]] = {}

    def infer(self, node: nodes.Expression, facts: Facts) -> Type:
        if constant := literal_of(node):
            if constant.written_as_decimal:
                return frozenset([Scalar("number", frozenset([constant.value]))])
            return literal(constant.value)
        match node:
            case nodes.Unary():
                return self._unary(node, facts)
            case nodes.Binary():
                return self._binary(node, facts)
            case nodes.Conditional():
                self._judge_condition(node, self.infer(node.condition, facts))
                when_true, when_false = self._guards.proved(node.condition, self._scope.own)
                then = self.infer(node.then, facts | when_true)
                return union([then, self.infer(node.otherwise, facts | when_false)])
            case nodes.ArrayLiteral():
                return array_from([self.infer(item, facts) for item in node.items])
            case nodes.ObjectLiteral():
                members = node.members.items()
                return object_of({key: Member(self.infer(value, facts)) for key, value in members})
            case nodes.Call():
                return self._call(node, facts)
        try:
            type = self._read(node, facts)
        except NotInScope as refusal:
            return self._fault(node, refusal.message, refusal.advice)
        self.reads_secret |= Mark.SECRET in flatten(type)
        place = place_of(node, self._scope.own) if facts and self._heeds_guards else None
        return self._guards.narrow(type, place, facts) if place else type

    def interpolate(self, node: nodes.Expression, facts: Facts) -> None:
        kinds = kinds_of(type := self.infer(node, facts))
        if "unknown" in kinds:
            self._fault(node, f"`${{ }}` cannot write a value of unknown type{_UNKNOWN_ADVICE}")
        elif "null" in kinds:
            self._fault(node, "`${ }` cannot write null", self._null_advice(node))
        elif kinds and kinds <= {"array", "object"}:
            advice = "write `$: …` to pass it on whole, or pick out a part"
            self._fault(node, f"`${{ }}` cannot write {describe(type)}; {advice}")

    def advice_on(self, node: nodes.Expression, fault: Misfit) -> Advice:
        is_null = fault.found == "null" and not fault.path
        return self._null_advice(node) if is_null else partial(fix_for, fault)

    def _null_advice(self, node: nodes.Expression) -> Advice:
        def advice() -> str:
            if isinstance(node, nodes.Literal):
                return ""
            reason = self._why_null[node]() if node in self._why_null else None
            because = f" because {reason}" if reason else ""
            return f"; {self._name(node)} may be null here{because}; add ?? … to give a default"

        return advice

    def _fault(self, node: nodes.Expression, message: str, advice: Advice = str) -> Type:
        self.faults.append(Fault(node.position, message, advice))
        return NEVER

    def _name(self, node: nodes.Expression) -> str:
        place = place_of(node, None)
        plain = place and isinstance(place[0], str) and all(type(k) in (str, int) for k in place)
        return f"`{path_text(place)}`" if place and plain else "the value"

    def _need(self, node: nodes.Expression, given: Type, wanted: Type, subject: str) -> bool:
        if (fault := misfit(given, wanted)) is None:
            return True
        advice = self.advice_on(node, fault)
        self._fault(node, f"{'an element of ' * len(fault.path)}{subject} {fault.message}", advice)
        return False

    # Tests that can never hold. They keep their types, since stored definitions may have them.

    def _judge_condition(self, node: nodes.Conditional, condition: Type) -> None:
        def is_futile(type: Type) -> bool:
            return _value_kinds(type).isdisjoint({"boolean", *_ANY_KIND})

        if not _value_kinds(condition):
            return
        self.tests[node] = None
        if is_futile(condition) and is_futile(self._unguarded(node.condition)):
            found = describe(without_null(condition))
            message = f"the condition of `? :` is {found}, which is never `true`"
            self.tests[node] = Fault(node.condition.position, message, partial(as_test, condition))

    def _judge_equality(self, node: nodes.Binary, left: Type, right: Type) -> None:
        def is_futile(left: Type, right: Type) -> bool:
            first, second = _value_kinds(left), _value_kinds(right)
            return first.isdisjoint(second) and _ANY_KIND.isdisjoint(first | second)

        if not (_value_kinds(left) and _value_kinds(right)):
            return
        self.tests[node] = None
        if is_futile(left, right) and is_futile(*map(self._unguarded, (node.left, node.right))):
            first, second = describe(without_null(left)), describe(without_null(right))
            message = f"`{node.operator}` compares {first} with {second}, and they are never equal"
            self.tests[node] = Fault(node.position, message, partial(as_one_kind, left, right))
        elif self._scope.side == "on_end":
            self._check_choice(node, ("ending", "status"), END_STATUSES, "no instance ends as")
        elif event := event_of(self._scope.task.action):
            self._check_choice(node, ("self", "event"), event.names, "the task waits for no event")

    def _check_choice(
        self, node: nodes.Binary, place: tuple[str, str], choices: tuple[str, ...], fault: str
    ) -> None:
        """Refuse to compare a value that is one of a few texts with any other."""
        for one, other in ((node.left, node.right), (node.right, node.left)):
            name = literal_of(other) if place_of(one, None) == place else None
            if name and isinstance(name.value, str) and name.value not in choices:
                advice = partial(did_you_mean, name.value, choices)
                self.tests[node] = Fault(other.position, f"{fault} {dumps(name.value)}", advice)

    # Names and access

    def _read(self, node: nodes.Expression, facts: Facts) -> Type:
        scope = self._scope
        match node:
            case nodes.Name():
                self._why_null[node] = lambda: _NULL_ROOTS.get(node.name)
                return scope.root(node.name)
            case nodes.Parameter():
                return self._parameters[node.slot]
            case nodes.Member(target=nodes.Name(name="outputs")):
                type = scope.output(node.name)
                self._why_null[node] = lambda: scope.why_unset(node.name)
                return type
            case nodes.Member(target=nodes.Name(name="self")):
                self._why_null[node] = lambda: _NULL_OF_SELF.get(node.name)
                return scope.of_self(node.name)
            case nodes.Member(target=nodes.Name(name="vars")):
                self._why_null[node] = lambda: scope.why_variable_is_null(node.name)
                return self._member(node, facts)
            case nodes.Member():
                return self._member(node, facts)
        assert isinstance(node, nodes.Index)
        return self._index(node, facts)

    def _member(self, node: nodes.Member, facts: Facts) -> Type:
        key, arms = node.name, flatten(self.infer(node.target, facts))
        kinds, owner = kinds_of(arms), self._name(node.target)
        declared = arms
        if facts and "unknown" not in kinds and not (kinds and _can_have(arms, key)):
            # A guard may rule out the arms that have the key, or all: that makes and hides no typo.
            declared = self._unguarded(node.target) or arms
        if "unknown" in kinds_of(declared):
            return self._fault(node, f"cannot read {dumps(key)} of {owner}{_UNKNOWN_ADVICE}")
        if not _can_have(declared, key):
            return self._fault(node, *no_such_key(owner, declared, key))

        always = all(_always_has(arm, key) for arm in arms if isinstance(arm, Object))
        if "null" in kinds and node.target in self._why_null:
            self._why_null[node] = self._why_null[node.target]
        elif not always:
            self._why_null[node] = lambda: f"{dumps(key)} may be absent"
        return union(member_of(arm, key) for arm in arms)

    def _unguarded(self, node: nodes.Expression) -> Type:
        if not self._heeds_guards:
            return NEVER
        unguarded = ExpressionChecker(self._scope, heeds_guards=False)
        unguarded._parameters = dict(self._parameters)
        return flatten(unguarded.infer(node, 0))

    def _index(self, node: nodes.Index, facts: Facts) -> Type:
        arms, key = flatten(self.infer(node.target, facts)), self.infer(node.key, facts)
        kinds, owner = kinds_of(arms), self._name(node.target)
        self._why_null[node] = lambda: "there may be no such element"
        if (index := literal_of(node.key)) and is_number(index.value) and index.value < 0:
            advice = "the last element of `xs` is `last(xs)`"
            self._fault(node.key, f"a negative index always gives null; {advice}")
        if "unknown" in kinds:
            return self._fault(node, f"cannot index {owner}{_UNKNOWN_ADVICE}")
        if "undeclared" in kinds:
            return UNDECLARED
        if kinds <= {"null"}:
            return arms & NULL

        constant = isinstance(node.key, nodes.Literal) and kinds_of(key) == {"integer"}
        if kinds <= {"array", "null"} or (constant and "array" in kinds):
            fits = self._need(node.key, key, INTEGER, "an array's index")
            if fits and constant and index and is_number(index.value):
                return element_at(arms, int(index.value))
            return elements(arms) | NULL if fits else NEVER
        objects = [arm for arm in arms if isinstance(arm, Object)]
        rests = [arm.rest for arm in objects if arm.rest is not None]
        if constant or not kinds <= {"object", "null"}:
            by = "a number" if constant else "a computed key"
            return self._fault(node, f"{owner} is {describe(arms)}, and cannot be indexed by {by}")
        if not rests or any(arm.members for arm in objects):
            needed = "an object with `additionalProperties` and no `properties`"
            return self._fault(node, f"a computed key needs {needed}, and {owner} is not one")
        return (
            union(rests) | NULL if self._need(node.key, key, STRING, "an object's key") else NEVER
        )

    # Operators

    def _unary(self, node: nodes.Unary, facts: Facts) -> Type:
        operand, subject = self.infer(node.operand, facts), f"the operand of `{node.operator}`"
        wanted = BOOLEAN if node.operator == "!" else NUMBER
        if not self._need(node.operand, operand, wanted, subject):
            return NEVER
        return BOOLEAN if node.operator == "!" else _arithmetic(node.operator, [operand])

    def _binary(self, node: nodes.Binary, facts: Facts) -> Type:
        operator, left = node.operator, self.infer(node.left, facts)
        if operator in ("&&", "||"):
            when_true, when_false = self._guards.proved(node.left, self._scope.own)
            facts |= when_true if operator == "&&" else when_false
        right = self.infer(node.right, facts)

        if operator == "??":
            if node.right in self._why_null:
                self._why_null[node] = self._why_null[node.right]
            may_be_null = kinds_of(left) & {"null", "unknown", "undeclared"}
            return union([without_null(left), right]) if may_be_null else left
        if operator in ("==", "!="):
            if all(
                kinds and kinds <= {"array", "object"} for kinds in map(kinds_of, (left, right))
            ):
                advice = "compare their parts, or their `len(…)`"
                return self._fault(node, f"`{operator}` cannot compare arrays or objects; {advice}")
            self._judge_equality(node, left, right)
            return BOOLEAN

        alike = kinds_of(left) == kinds_of(right) and kinds_of(left)
        if alike == {"string"} and operator in ("<", "<=", ">", ">="):
            advice = "`number(…)` reads a number from one, and `unix_ms(…)` an instant"
            return self._fault(node, f"`{operator}` needs numbers, but has strings; {advice}")
        if alike == {"array"} and operator == "+":
            return self._fault(node, "`+` cannot join arrays; write `concat(a, b)`")

        wanted = {"&&": BOOLEAN, "||": BOOLEAN, "%": INTEGER}.get(operator, NUMBER)
        if operator == "+" and _joins_text(left, right):
            wanted = STRING
        sides = ("left", node.left, left), ("right", node.right, right)
        fits = [
            self._need(operand, type, wanted, f"the {side} side of `{operator}`")
            for side, operand, type in sides
        ]
        if not all(fits):
            return NEVER
        if operator not in ("+", "-", "*", "/", "%"):
            return BOOLEAN
        return _arithmetic(operator, [left, right])

    # Functions

    def _call(self, node: nodes.Call, facts: Facts) -> Type:
        function = FUNCTIONS[node.function]
        given: list[Type] = []
        arguments = [a.body if isinstance(a, nodes.Lambda) else a for a in node.arguments]
        for argument, expression in zip(node.arguments, arguments, strict=True):
            if isinstance(argument, nodes.Lambda):
                slot = argument.first_slot
                self.parameter_names.update(argument.parameters)
                self._parameters |= {slot: elements(given[0]), slot + 1: INTEGER}
            given.append(self.infer(expression, facts))

        forms = function.forms(len(given))
        form = forms[0] if len(forms) == 1 else max(forms, key=partial(_leading_fits, given))
        fits = True
        for position, wanted in enumerate(form):
            subject = (
                "the lambda's result"
                if isinstance(wanted, LambdaGiving)
                else f"argument {position + 1}"
            )
            subject += f" in `{function.usage}`"
            fits &= self._need(arguments[position], given[position], _type_of(wanted), subject)

        fits = fits and all(self._parses(function, *each) for each in enumerate(arguments))

        if function.reads_all_parts:
            self.reads_secret |= holds_secret(given[0])
        if function.reads_elements:
            self.reads_secret |= Mark.SECRET in flatten(elements(given[0]))
        self._why_null[node] = lambda: f"`{function.usage}` gives {function.summary}"
        if not fits:
            return NEVER
        return function.gives(*given) if callable(function.gives) else function.gives

    def _parses(self, function: Function, position: int, argument: nodes.Expression) -> bool:
        """Check the syntax of a literal duration, zone or pattern. Report it if it is wrong."""
        text = argument.value if isinstance(argument, nodes.Literal) else None
        try:
            if position == function.pattern_index:
                self._count_pattern(function, text)
            if isinstance(text, str) and position in function.parsers:
                function.parsers[position](text)
        except ValueError as error:
            self._fault(argument, str(error))
            return False
        return True

    def _count_pattern(self, function: Function, text: Json) -> None:
        if not isinstance(text, str):
            raise ValueError(f"the pattern in `{function.usage}` must be written as one string")
        patterns = self._scope.world.patterns
        if text not in patterns and len(patterns) == MAX_PATTERNS:
            raise ValueError(f"the definition has more than the limit of {MAX_PATTERNS} patterns")
        patterns.add(text)


_NULL_ROOTS = {"error": "this place is also reached with no error"}
_NULL_OF_SELF = {"previous": "there is no previous output on the first pass"}


def _value_kinds(type: Type) -> set[str]:
    """Null aside, and with integers among the numbers."""
    return {"number" if kind == "integer" else kind for kind in kinds_of(type)} - {"null"}


def _type_of(parameter: Type | LambdaGiving) -> Type:
    return parameter.result if isinstance(parameter, LambdaGiving) else parameter


def _leading_fits(given: list[Type], form: Form) -> int:
    """How many arguments fit the form, nulls aside, before one does not."""
    for position, (type, wanted) in enumerate(zip(given, form, strict=True)):
        if misfit(without_null(type), _type_of(wanted)):
            return position
    return len(form)


def _can_have(arms: Type, key: str) -> bool:
    objects = (arm for arm in arms if isinstance(arm, Object))
    declared = any(key in arm.members or arm.rest is not None for arm in objects)
    return declared or Mark.UNDECLARED in arms or kinds_of(arms) <= {"null"}


def _always_has(arm: Object, key: str) -> bool:
    return key in arm.members and arm.members[key].present


def _joins_text(left: Type, right: Type) -> bool:
    """The first side that is clearly text, or clearly not, decides; the other is then blamed."""
    for side in (left, right):
        kinds = kinds_of(side) & {"string", "integer", "number"}
        if kinds == {"string"} or (kinds and "string" not in kinds):
            return "string" in kinds
    return False


def _arithmetic(operator: str, operands: list[Type]) -> Type:
    each = [kinds_of(operand) for operand in operands]
    if not all(each):
        return NEVER
    kinds = set().union(*each)
    if "undeclared" in kinds:
        return UNDECLARED
    if kinds == {"string"}:
        return STRING
    return INTEGER if kinds == {"integer"} and operator != "/" else NUMBER
