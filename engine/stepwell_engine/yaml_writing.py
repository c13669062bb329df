"""Writes a value as YAML that reads back as the same value."""

import io
from decimal import Decimal

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from stepwell_schema.values import Json, dumps

MAX_INLINE_CHARACTERS = 72


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def text(self, text: str) -> ScalarNode:
        style = None
        if not text.replace("\n", "").isprintable() or text.startswith(
            (" ", "\n", ".", "+", "-", "?", ":")
        ):
            style = '"'
        elif "\n" in text:
            style = "|"
        return ScalarNode("tag:yaml.org,2002:str", text, style=style)

    def decimal(self, number: Decimal) -> ScalarNode:
        text = dumps(number)
        kind = "int" if text.lstrip("-").isdigit() else "float"
        return ScalarNode(f"tag:yaml.org,2002:{kind}", text)


_Representer.add_representer(str, _Representer.text)
_Representer.add_representer(Decimal, _Representer.decimal)


class _CompactRepresenter(_Representer):
    def represent_data(self, data: object) -> Node:
        node: Node = super().represent_data(data)
        if isinstance(node, MappingNode | SequenceNode):
            text = dumps(data)
            node.flow_style = len(text) <= MAX_INLINE_CHARACTERS and "\\n" not in text
        return node


def yaml_text(value: Json, *, compact: bool = False) -> str:
    """With `compact`, a short list or object is written on one line."""
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _CompactRepresenter if compact else _Representer
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 2**30
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, stream)
    return stream.getvalue()
