"""Definitions as a Mermaid flowchart."""

import re
from collections.abc import Iterator, Sequence

from stepwell.cli import terminal
from stepwell_schema.definition import Definition
from stepwell_schema.flowchart import Node, flowchart

_BRACKETS = {
    "switch": ("{{", "}}"),
    "external": ("[/", "/]"),
    "event": (">", "]"),
    "delay": ("(", ")"),
    **dict.fromkeys(["child", "child_map", "child_list"], ("[[", "]]")),
    **dict.fromkeys(["start", "end", "raise", "panic"], ("([", "])")),
}

# Even in quotes, Mermaid reads HTML, Markdown, icons, formulas and a few of its own statements.
_MEANINGFUL = re.compile(
    r"""
    [^\w .,=!?+/()'·-]
    | (?<![^\W_])_ | _(?![^\W_])  # Emphasis
    | ^[ +=-] | (?<=\d)[.)](?=\ |$)  # Lists
    | (?<=direction)\  | (?<=www)\.
    """,
    re.VERBOSE,
)


def mermaid(definitions: Sequence[Definition]) -> str:
    """One chart, in which each of several definitions has a frame."""
    lines = ["flowchart TD"]
    if len(definitions) == 1:
        lines += (f"  {line}" for line in _statements(definitions[0], "n"))
    else:
        for number, definition in enumerate(definitions, 1):
            lines.append(f'  subgraph p{number}["{_text(definition.name)}"]')
            lines += (f"    {line}" for line in _statements(definition, f"p{number}n"))
            lines.append("  end")
    return "\n".join(lines)


def _statements(definition: Definition, prefix: str) -> Iterator[str]:
    chart = flowchart(definition)
    # Numbered, since a task's id may be one of Mermaid's keywords.
    ids = {node: f"{prefix}{number}" for number, node in enumerate(chart.nodes)}
    for node in chart.nodes:
        yield ids[node] + _shape(node)
    for edge in chart.edges:
        arrow = "-.-o" if edge.side else "-.->" if edge.is_error else "-->"
        label = f'|"{_text(edge.label)}"|' if edge.label else ""
        yield f"{ids[edge.source]} {arrow}{label} {ids[edge.target]}"


def _shape(node: Node) -> str:
    opening, closing = _BRACKETS.get(node.kind, ("[", "]"))
    lines = [node.name, node.summary] if node.is_task else [node.name]
    return f'{opening}"{"<br>".join(map(_text, lines))}"{closing}'


def _text(text: str) -> str:
    one_line = terminal.plain(" ".join(text.split()))
    return _MEANINGFUL.sub(lambda found: f"#{ord(found[0])};", one_line)
