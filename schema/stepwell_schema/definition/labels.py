"""Reading a definition's `labels`."""

from stepwell_schema.definition.fields import Fields
from stepwell_schema.expressions import Template, compile_template, scalar_text
from stepwell_schema.labels import count_fault, key_fault
from stepwell_schema.values import name_fault


def read_labels(definition: Fields) -> dict[str, Template]:
    written = definition.mapping("labels")
    if fault := count_fault(len(written)):
        definition.at("labels").add(fault)
        return {}
    labels = {}
    for key, source in written.items():
        problems = definition.at("labels", key)
        template = labels[key] = compile_template(source, problems)
        if fault := key_fault(key):
            definition.at("labels").add(fault)
        for root in sorted({root for root, _ in template.reads} - {"input"}):
            problems.add(f"reads `{root}`, but a label can read only `input`")
        if template.is_constant and (fault := name_fault(scalar_text(source) or "")):
            problems.add(fault)
    return labels
