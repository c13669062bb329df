"""A template: any JSON value, compiled once and evaluated leaf by leaf."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from stepwell_schema.expressions import nodes
from stepwell_schema.expressions.compiler import Compiler, Read
from stepwell_schema.expressions.errors import EvaluationError, Fault, InvalidSyntax, excerpt
from stepwell_schema.expressions.parser import parse
from stepwell_schema.expressions.runtime import Evaluation, check_result
from stepwell_schema.expressions.text import parse_string
from stepwell_schema.problems import Path, Problems
from stepwell_schema.values import Json
from stepwell_schema.work import BYTES_PER_UNIT, Allowance

MAX_TEMPLATE_NESTING = 100

_IMPORT_FAULT = (
    "genroc's command line replaces `$import:` with a file's contents, but Stepwell does not, "
    "and would use this text as it is; paste the contents in, or write `$$import:` to keep the text"
)


class Template:
    """It never changes, so any number of threads can evaluate it at once."""

    __slots__ = (
        "_code",
        "_folded",
        "bare_reads",
        "is_constant",
        "node",
        "path",
        "reads",
        "source",
        "unknown_names",
    )

    def __init__(
        self, source: Json, node: nodes.TemplateNode, roots: Sequence[str] = nodes.ROOTS
    ) -> None:
        compiler = Compiler(roots)
        self._code = compiler.template(node)
        self.source = source
        self.node = node
        self.path: Path = node.path
        self.reads: frozenset[Read] = frozenset(compiler.reads)
        self.unknown_names = frozenset(compiler.unknown_names)
        self.bare_reads: frozenset[Read] = frozenset(compiler.bare_reads)
        """The reads for which some place gives no default with `??`."""
        self.is_constant = isinstance(node, nodes.Constant)
        self._folded: nodes.Constant | None = None
        if isinstance(node, nodes.Constant):
            # One that is too large is left to fail when it is reached.
            with suppress(Fault):
                check_result(node.value)
                self._folded = node

    def __repr__(self) -> str:
        return f"Template({self.source!r})"

    def evaluate(self, scope: Mapping[str, Json], allowance: Allowance | None = None) -> Json:
        """Its value, or raise `EvaluationError`. A root that `scope` lacks reads as null.

        The value may share structure with `scope` and with other results: never change it.
        """
        if self._folded is not None:
            return self._folded.value
        try:
            run = Evaluation(scope, allowance or Allowance())
            result = self._code(run)
            units = 0 if result is True or result is False else check_result(result)
            run.spend(units + run.built_bytes // BYTES_PER_UNIT)
        except Fault as fault:
            raise EvaluationError(self.path, str(fault)) from None
        return result


def compile_template(value: Json, problems: Problems) -> Template:
    """Report each leaf that cannot be read, and return a template that fails at those leaves."""
    return Template(value, _parse_template(value, problems, depth=1))


def compile_expression(text: str, problems: Problems) -> Template:
    """As `compile_template`, for an expression written without `$:`, such as a switch `case`."""
    try:
        expression, _ = parse(text)
    except InvalidSyntax as error:
        return Template(text, _broken(text, error, problems))
    return Template(text, nodes.TypedLeaf(problems.path, text, expression))


def _parse_template(value: Json, problems: Problems, *, depth: int) -> nodes.TemplateNode:
    path = problems.path
    if isinstance(value, str):
        if value.lstrip().startswith("$import:"):
            problems.add(_IMPORT_FAULT, excerpt=excerpt(value, value.index("$")))
        try:
            return parse_string(value, path)
        except InvalidSyntax as error:
            return _broken(value, error, problems)
    if not isinstance(value, (list, dict)):
        return nodes.Constant(path, value)
    if depth > MAX_TEMPLATE_NESTING:
        message = f"the template is nested deeper than the limit of {MAX_TEMPLATE_NESTING} levels"
        problems.add(message)
        return nodes.Broken(path, message)

    children = []
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        children.append(_parse_template(member, problems.at(key), depth=depth + 1))
    constants = [child.value for child in children if isinstance(child, nodes.Constant)]
    is_constant = len(constants) == len(children)
    if isinstance(value, list):
        if is_constant:
            return nodes.Constant(path, constants)
        return nodes.ArrayTemplate(path, tuple(children))
    if is_constant:
        return nodes.Constant(path, dict(zip(value, constants, strict=True)))
    return nodes.ObjectTemplate(path, dict(zip(value, children, strict=True)))


def _broken(source: str, error: InvalidSyntax, problems: Problems) -> nodes.Broken:
    problems.add(error.message, excerpt=excerpt(source, error.position))
    return nodes.Broken(problems.path, error.message)
