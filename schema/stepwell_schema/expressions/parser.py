"""Builds the syntax tree of one expression.

Chains of operators and accesses are read in loops. Only brackets and `? :` recurse, and their
limits keep that well inside Python's own.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.errors import InvalidSyntax
from stepwell_schema.expressions.functions import FUNCTIONS
from stepwell_schema.expressions.lexer import Token, tokenize
from stepwell_schema.expressions.nodes import Expression
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps

MAX_DEPTH = 200

_LOOSEST_FIRST = ["||", "&&", "== != < <= > >=", "+ -", "* / %", "??"]
_TIGHTNESS = {
    operator: tightness
    for tightness, operators in enumerate(_LOOSEST_FIRST, start=1)
    for operator in operators.split()
}
_KEYWORDS = {"true": True, "false": False, "null": None}
_FOREIGN_WORDS = {
    "and": "there is no `and`; use `&&`",
    "or": "there is no `or`; use `||`",
    "not": "there is no `not`; use `!`",
    "in": "there is no `in` operator",
    "if": "there is no `if`; use `condition ? a : b`",
}
_STRAY_LAMBDA = "a lambda can only be the argument of a function that takes one, such as `map`"
_TOO_DEEP = f"the expression is deeper than the limit of {MAX_DEPTH} operators and accesses"
_LONGEST_SHOWN = 40

_Node = TypeVar("_Node", bound=Expression)


def parse(source: str, start: int = 0, *, in_block: bool = False) -> tuple[Expression, int]:
    """The expression at `start` and the offset at which it ends, or raise `InvalidSyntax`."""
    tokens = tokenize(source, start, in_block=in_block)
    if len(tokens) == 1:
        raise InvalidSyntax("the expression is empty", tokens[0].position)
    parser = _Parser(tokens)
    expression = parser.expression()
    return expression, parser.expect("end", "an operator or the end of the expression").position


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.index = 0
        self.parameters: list[str] = []
        self.depths: dict[Expression, int] = {}
        self.parenthesized: set[Expression] = set()
        self.open_conditionals = 0

    def expression(self) -> Expression:
        condition = self._binary()
        mark = self._accept("?")
        if mark is None:
            return condition
        self.open_conditionals += 1
        if self.open_conditionals > MAX_DEPTH:
            raise InvalidSyntax(_TOO_DEEP, mark.position)
        then = self.expression()
        self.expect(":", "the `:` of `condition ? a : b`")
        otherwise = self.expression()
        self.open_conditionals -= 1
        node = nodes.Conditional(mark.position, condition, then, otherwise)
        return self._over(node, [condition, then, otherwise])

    def _binary(self) -> Expression:
        waiting: list[tuple[Expression, Token]] = []
        node = self._operand()
        while True:
            tightness = _TIGHTNESS.get(self._peek().kind, 0)
            while waiting and _TIGHTNESS[waiting[-1][1].kind] >= tightness:
                left, operator = waiting.pop()
                joined = nodes.Binary(operator.position, operator.kind, left, node)
                node = self._over(joined, [left, node])
            if not tightness:
                return node
            operator = self._take()
            if operator.kind != "??" and self._is_bare_coalescing(node):
                raise InvalidSyntax(
                    f"`??` needs parentheses before `{operator.kind}`: write "
                    f"`(a ?? b) {operator.kind} c` or `a ?? (b {operator.kind} c)`",
                    operator.position,
                )
            waiting.append((node, operator))
            node = self._operand()

    def _is_bare_coalescing(self, node: Expression) -> bool:
        is_coalescing = isinstance(node, nodes.Binary) and node.operator == "??"
        return is_coalescing and node not in self.parenthesized

    def _operand(self) -> Expression:
        prefixes = []
        while prefix := self._accept("!", "-", "+"):
            prefixes.append(prefix)
        node = self._primary()
        while access := self._accept(".", "["):
            if access.kind == ".":
                name = self.expect("name", "a member's name")
                node = self._over(nodes.Member(name.position, node, name.text), [node])
                continue
            key = self.expression()
            self.expect("]", "`]`")
            if isinstance(key, nodes.Literal) and isinstance(key.value, str):
                node = self._over(nodes.Member(key.position, node, key.value), [node])
            else:
                node = self._over(nodes.Index(access.position, node, key), [node, key])
        for prefix in reversed(prefixes):
            node = self._over(nodes.Unary(prefix.position, prefix.kind, node), [node])
        return node

    def _primary(self) -> Expression:
        if self._starts_lambda():
            raise InvalidSyntax(_STRAY_LAMBDA, self._peek().position)
        token = self._accept("integer", "decimal", "string", "name", "(", "[", "{")
        if token is None:
            raise self._unexpected("a value")
        match token.kind:
            case "integer" | "decimal":
                return nodes.Literal(token.position, token.number, token.kind == "decimal")
            case "string":
                return nodes.Literal(token.position, token.text)
            case "name":
                return self._call(token) if self._accept("(") else self._name(token)
            case "[":
                items = tuple([self.expression() for _ in self._entries("]")])
                return self._over(nodes.ArrayLiteral(token.position, items), items)
            case "{":
                return self._object(token)
        node = self.expression()
        self.expect(")", "`)`")
        self.parenthesized.add(node)
        return node

    def _name(self, token: Token) -> Expression:
        name = token.text
        if name in _KEYWORDS:
            return nodes.Literal(token.position, _KEYWORDS[name])
        if name == "nil":
            raise InvalidSyntax("there is no `nil`; use `null`", token.position)
        for slot in reversed(range(len(self.parameters))):
            if self.parameters[slot] == name:
                return nodes.Parameter(token.position, name, slot)
        return nodes.Name(token.position, name)

    def _entries(self, closer: str) -> Iterator[None]:
        """Stop at each entry of a literal for the caller to read it, and take the punctuation."""
        while not self._accept(closer):
            yield
            if self._peek().kind != closer:
                self.expect(",", f"`,` or `{closer}`")

    def _object(self, opener: Token) -> Expression:
        members: dict[str, Expression] = {}
        for _ in self._entries("}"):
            key = self._accept("string") or self.expect("name", "a name or a string as the key")
            if key.text in members:
                message = f"the key {dumps(key.text[:_LONGEST_SHOWN])} is repeated"
                raise InvalidSyntax(message, key.position)
            self.expect(":", "`:` after the key")
            members[key.text] = self.expression()
        return self._over(nodes.ObjectLiteral(opener.position, members), members.values())

    def _call(self, name: Token) -> Expression:
        function = FUNCTIONS.get(name.text)
        if function is None:
            unknown = f"unknown function {_shown(name)}{did_you_mean(name.text, FUNCTIONS)}"
            raise InvalidSyntax(_FOREIGN_WORDS.get(name.text, unknown), name.position)
        arguments: list[Expression | nodes.Lambda] = []
        while not self._accept(")"):
            if arguments:
                self.expect(",", "`,` or `)`")
            if len(arguments) == function.lambda_index:
                arguments.append(self._lambda(function.usage))
            else:
                arguments.append(self.expression())
        if not function.forms(len(arguments)):
            message = f"wrong number of arguments; write `{function.usage}`"
            raise InvalidSyntax(message, name.position)
        children = [each.body if isinstance(each, nodes.Lambda) else each for each in arguments]
        return self._over(nodes.Call(name.position, name.text, tuple(arguments)), children)

    def _starts_lambda(self) -> bool:
        ahead = [token.kind for token in self.tokens[self.index : self.index + 4]]
        return (
            ahead[:2] == ["name", "=>"]
            or ahead[:3] == ["(", "name", ","]
            or ahead == ["(", "name", ")", "=>"]
        )

    def _lambda(self, usage: str) -> nodes.Lambda:
        position = self._peek().position
        wrappers = 0
        while not self._starts_lambda():
            if not self._accept("("):
                raise InvalidSyntax(f"expected a lambda, as in `{usage}`", position)
            wrappers += 1
        parameters = self._parameters()
        self.expect("=>", "`=>`")
        first_slot = len(self.parameters)
        self.parameters += parameters
        body = self.expression()
        del self.parameters[first_slot:]
        for _ in range(wrappers):
            self.expect(")", "`)`")
        return nodes.Lambda(position, parameters, first_slot, body)

    def _parameters(self) -> tuple[str, ...]:
        opener = self._accept("(")
        names = [self._take()]
        if opener:
            if self._accept(","):
                names.append(self.expect("name", "a parameter's name"))
            self.expect(")", "`)`, since a lambda has one or two parameters")
        for name in names:
            if name.text in _KEYWORDS or name.text == "nil":
                raise InvalidSyntax(f"`{name.text}` cannot name a parameter", name.position)
        if len(names) == 2 and names[0].text == names[1].text:
            raise InvalidSyntax(f"both parameters are named {_shown(names[1])}", names[1].position)
        return tuple(name.text for name in names)

    def _over(self, node: _Node, children: Iterable[Expression]) -> _Node:
        """Record that `node` stands one level over its deepest child."""
        depth = 1 + max((self.depths.get(child, 0) for child in children), default=0)
        if depth > MAX_DEPTH:
            raise InvalidSyntax(_TOO_DEEP, node.position)
        self.depths[node] = depth
        return node

    def _peek(self) -> Token:
        return self.tokens[self.index]

    def _take(self) -> Token:
        self.index += 1
        return self.tokens[self.index - 1]

    def _accept(self, *kinds: str) -> Token | None:
        return self._take() if self._peek().kind in kinds else None

    def expect(self, kind: str, wanted: str) -> Token:
        if self._peek().kind != kind:
            raise self._unexpected(wanted)
        return self._take()

    def _unexpected(self, wanted: str) -> InvalidSyntax:
        found = self._peek()
        previous = self.tokens[self.index - 1]
        for token in (found, previous):
            if token.kind == "name" and token.text in _FOREIGN_WORDS:
                return InvalidSyntax(_FOREIGN_WORDS[token.text], token.position)
        if (previous.kind, previous.text) == ("name", "$") and found.kind in (":", "{"):
            marker = "$:" if found.kind == ":" else "${ }"
            message = f"this is already an expression; write it without `{marker}`"
            return InvalidSyntax(message, previous.position)
        if found.kind == "=>":
            return InvalidSyntax(_STRAY_LAMBDA, found.position)
        return InvalidSyntax(f"expected {wanted}, found {_shown(found)}", found.position)


def _shown(token: Token) -> str:
    if token.kind == "end":
        return "the end of the expression"
    return "a string" if token.kind == "string" else f"`{token.text[:_LONGEST_SHOWN]}`"
