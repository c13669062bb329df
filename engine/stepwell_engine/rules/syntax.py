"""The shape of JSONLogic, for the modules that look into an expression."""

from collections.abc import Container, Iterator
from itertools import takewhile
from typing import Any

from stepwell_schema.problems import Path


def operator_of(node: Any, operators: Container[str]) -> str | None:
    """Return the operator that a node calls, or None if the node is data."""
    if type(node) is dict and len(node) == 1:
        name: str = next(iter(node))
        if name in operators:
            return name
    return None


def is_escaped(key: str, operators: Container[str]) -> bool:
    """Whether a key of data begins with a `$` that is dropped: `$type`, `$$ref`, but not `$ref`."""
    return key.startswith("$") and (key.startswith("$$") or key[1:] in operators)


def arguments_of(call: dict[str, Any]) -> list[Any]:
    (arguments,) = call.values()
    return arguments if type(arguments) is list else [arguments]


def is_scalar(node: Any) -> bool:
    return type(node) is not dict and type(node) is not list


def objects_in(node: Any, path: Path = ()) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield every call and every template, with its position."""
    if type(node) is dict:
        yield path, node
    if not is_scalar(node):
        for key, member in node.items() if type(node) is dict else enumerate(node):
            if not is_scalar(member):
                yield from objects_in(member, (*path, key))


def known_prefix(operator: str, arguments: list[Any]) -> tuple[str, ...]:
    """The keys that a read such as `var` or `val` begins with, whatever the data."""
    if operator == "var" and arguments:
        path = arguments[0]
        if type(path) is str:
            return tuple(path.split(".")) if path else ()
        if operator_of(path, ["cat"]):
            return tuple("".join(_leading_strings(arguments_of(path))).split(".")[:-1])
    elif operator in ("val", "exists"):
        return tuple(takewhile(bool, _leading_strings(arguments)))
    return ()


def _leading_strings(arguments: list[Any]) -> Iterator[str]:
    return takewhile(lambda argument: type(argument) is str, arguments)
