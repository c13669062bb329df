"""The syntax tree of a template and of the expressions at its leaves.

An expression node's `position` is the offset, in its leaf's `source`, of the token to point at: an
operator, a member's name, an opening bracket. Parentheses leave no node. Nodes compare by identity.
"""

from dataclasses import dataclass
from typing import TypeAlias, TypeVar, dataclass_transform

from stepwell_schema.problems import Path
from stepwell_schema.values import Json, Number

ROOTS = (
    *("input", "outputs", "self", "error", "config", "instance", "now", "task", "vars"),
    *("wait", "ending"),
)

_T = TypeVar("_T")


@dataclass_transform(eq_default=False)
def _node(cls: type[_T]) -> type[_T]:
    return dataclass(frozen=True, slots=True, eq=False)(cls)


@_node
class Literal:
    position: int
    value: bool | Number | str | None
    written_as_decimal: bool = False
    """A number with `.` or an exponent. `2.0` has the value 2, but not the type integer."""


@_node
class Name:
    """A bare name that no lambda binds: a root, or a mistake."""

    position: int
    name: str


@_node
class Parameter:
    position: int
    name: str
    slot: int
    """Its place among the parameters of all the lambdas around it, outermost first."""


@_node
class Member:
    """`target.name`, or `target["name"]` with a literal key."""

    position: int
    target: "Expression"
    name: str


@_node
class Index:
    """`target[key]`, where the key is anything but a string literal."""

    position: int
    target: "Expression"
    key: "Expression"


@_node
class Unary:
    position: int
    operator: str
    operand: "Expression"


@_node
class Binary:
    position: int
    operator: str
    left: "Expression"
    right: "Expression"


@_node
class Conditional:
    position: int
    condition: "Expression"
    then: "Expression"
    otherwise: "Expression"


@_node
class ArrayLiteral:
    position: int
    items: "tuple[Expression, ...]"


@_node
class ObjectLiteral:
    position: int
    members: "dict[str, Expression]"


@_node
class Lambda:
    position: int
    parameters: tuple[str, ...]
    first_slot: int
    body: "Expression"


@_node
class Call:
    position: int
    function: str
    arguments: "tuple[Expression | Lambda, ...]"


Expression: TypeAlias = (
    Literal
    | Name
    | Parameter
    | Member
    | Index
    | Unary
    | Binary
    | Conditional
    | ArrayLiteral
    | ObjectLiteral
    | Call
)


@_node
class Constant:
    """A part of a template that holds no expression, with each `$$` already made `$`."""

    path: Path
    value: Json


@_node
class TypedLeaf:
    """`$: expression`, or a bare expression."""

    path: Path
    source: str
    expression: Expression


@_node
class Text:
    """A string with at least one `${ }` block."""

    path: Path
    source: str
    parts: tuple[str | Expression, ...]


@_node
class Broken:
    """A part that could not be read. Its problem has been reported."""

    path: Path
    message: str


@_node
class ArrayTemplate:
    path: Path
    items: "tuple[TemplateNode, ...]"


@_node
class ObjectTemplate:
    path: Path
    members: "dict[str, TemplateNode]"


TemplateNode: TypeAlias = Constant | TypedLeaf | Text | Broken | ArrayTemplate | ObjectTemplate
