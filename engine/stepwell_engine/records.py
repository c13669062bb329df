"""What operations return. A record is also the API's reply, and its OpenAPI schema.

To add a field to a reply, add it to the record. A field that has its default is left out of the
JSON, so `= None` makes a field optional.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from stepwell_engine.machine import state
from stepwell_engine.warnings import WarningKind

EXAMPLE_ID = "01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8"
EXAMPLE_INPUT = {"order": "A-1042", "amount_cents": 4200}


class Record(Struct, omit_defaults=True):
    """The base of every record. A record's docstring describes it in the API reference."""


def about(description: str | None = None, example: object = None, **keywords: Any) -> Meta:
    """Describe a field for the API reference, with any further JSON Schema keywords.

    An optional field is part of the example reply only if it has an example of its own.
    """
    extra = None if example is None else {"example": example}
    return Meta(description=description, extra_json_schema=keywords, extra=extra)


Id = Annotated[str, about(example=EXAMPLE_ID, format="uuid")]
Time = Annotated[str, about(example="2031-05-04T12:00:00Z", format="date-time")]
Count = Annotated[int, about(example=0, minimum=0)]
Version = Annotated[int, about(example=1, minimum=1)]
Name = Annotated[str, about(example="refund")]
TaskId = Annotated[str, about(example="approve")]
Status = Annotated[state.Status, about(example="running")]
Actor = Annotated[str | None, about("Who stored it: a token's subject, else its label or id.")]
JsonSchema = Annotated[Any, about("A JSON Schema.", type=["object", "boolean"])]
Object = dict[str, Any]


Assignee = Annotated[
    list[str] | None, about("The people and groups who may answer. If it is empty, only admins.")
]
Exclude = Annotated[list[str] | None, about("Those who may not answer.")]


class TaskWarning(Record):
    """A likely fault, which does not refuse the definition."""

    kind: Annotated[WarningKind, about(example="in_doubt")]
    task: TaskId
    message: Annotated[str, about(example="it is only_once, and no rule takes external.lost")]


Warnings = Annotated[list[TaskWarning] | None, about("Of a definition. Absent if it has none.")]
