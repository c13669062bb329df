"""JSON Schemas of the files that users write, for their editors.

A schema knows keys and types. What depends on a definition, or on several keys, is left to the
file's reader. tests/cli/test_editor_schemas.py holds each schema's keys against that reader's.
"""

from stepwell.editor.parts import Schema
from stepwell.editor.rulesets import ruleset_schema
from stepwell.editor.tests import test_file_schema
from stepwell.editor.triggers import schedule_schema, webhook_schema
from stepwell_schema.definition.json_schema import process_schema

_BUILDERS = {
    "definition": process_schema,
    "test": test_file_schema,
    "ruleset": ruleset_schema,
    "schedule": schedule_schema,
    "webhook": webhook_schema,
}


def file_schema(kind: str) -> Schema:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_BUILDERS[kind]()}
