"""A ruleset file: one rule, a list of rules, or the body of `PUT /rulesets`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.documents.model import Document, DocumentError, Fault, Lines
from stepwell_schema.hints import key_hint
from stepwell_schema.problems import Problem

if TYPE_CHECKING:
    from stepwell.rules import Ruleset

_OPTIONS = ("error_context_path", "error_context_limit")
# The last two are what `GET /rulesets/{name}` adds, so that its reply can be saved and used.
_KEYS = ("name", "rules", *_OPTIONS, "version", "created_at")
_LISTED = f"; a ruleset takes name, rules, {', '.join(_OPTIONS)}"
_OF_A_RULE = dict.fromkeys(
    ("tasks", "condition", "priority", "continue_on_error", "channel", "description", "loop"),
    "it belongs in a rule, under `rules`",
)


@dataclass(frozen=True, slots=True)
class RulesetFile:
    name: str
    """The one that the file gives, or else the file's own without its suffix."""
    rules: list[Any]
    options: Mapping[str, Any]
    """Keyword arguments for `Ruleset` and `Client.put_ruleset`."""
    body: Document
    """The file in the shape of a put body, which is what problems' paths refer to."""

    def compile(self, functions: Mapping[str, Callable[..., Any]]) -> "Ruleset":
        """Raises `DocumentError` with every problem."""
        from stepwell.rules import InvalidRuleset, Ruleset  # Slow to import.

        try:
            return Ruleset(self.rules, functions=functions, **self.options)
        except InvalidRuleset as refusal:
            raise _refusal(self.body, refusal.problems) from None


def read_ruleset(documents: Sequence[Document], *, source: str) -> RulesetFile:
    """The ruleset in the documents of one file. Raises `DocumentError`."""
    if not documents:
        raise DocumentError(Fault(source, None, "holds no rules"))
    bodies = [document for document in documents if _is_body(document)]
    if bodies and len(documents) > 1:
        line = documents[1].line_of()
        raise DocumentError(Fault(source, line, "a second document; a file holds one ruleset"))
    body = bodies[0] if bodies else _as_body(documents)
    fields: Any = body.value
    name = fields.get("name", Path(source).stem)
    problems = [
        Problem((key,), f"unknown field{key_hint(key, _KEYS, _OF_A_RULE) or _LISTED}")
        for key in fields
        if key not in _KEYS
    ]
    if not isinstance(name, str):
        problems.append(Problem(("name",), "must be a string"))
    if not isinstance(fields["rules"], list):
        problems.append(Problem(("rules",), "must be a list of rules"))
    if problems:
        raise _refusal(body, problems)
    options = {key: fields[key] for key in _OPTIONS if fields.get(key) is not None}
    return RulesetFile(name, fields["rules"], options, body)


def is_ruleset(document: Document) -> bool:
    """Whether it is a put body or a rule, which unlike a definition has an `id`."""
    value = document.value
    tasks = value.get("tasks") if isinstance(value, dict) and "id" in value else None
    steps = [task for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
    return _is_body(document) or any("function" in step or "tasks" in step for step in steps)


def _is_body(document: Document) -> bool:
    value = document.value
    return isinstance(value, dict) and "rules" in value and "tasks" not in value


def _as_body(documents: Sequence[Document]) -> Document:
    rules = [rule for document in documents for rule in document.split()]
    first = documents[0].line_of()
    lines = Lines(first, {index: rule.lines for index, rule in enumerate(rules)})
    return Document(
        documents[0].source,
        {"rules": [rule.value for rule in rules]},
        Lines(first, {"rules": lines}),
    )


def _refusal(body: Document, problems: Sequence[Problem]) -> DocumentError:
    faults = [Fault(body.source, body.line_of(one.path), str(one)) for one in problems]
    return DocumentError(*sorted(faults, key=lambda fault: fault.line or 0))
