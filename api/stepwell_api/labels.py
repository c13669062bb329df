"""Labels, as a body gives them and as a query filters by them."""

from typing import Any

from marshmallow import ValidationError, fields

from stepwell_api.fields import NAME_KEYWORDS
from stepwell_schema.labels import LABEL_KEY, MAX_LABELS, count_fault, key_fault
from stepwell_schema.values import dumps, name_fault


class Labels(fields.Dict):
    def __init__(self, about: str = "") -> None:
        super().__init__(keys=fields.String(), values=fields.String(), allow_none=True)
        self.metadata = {
            "description": about,
            "maxProperties": MAX_LABELS,
            "propertyNames": {"pattern": f"^{LABEL_KEY.pattern}$"},
            "additionalProperties": {"type": "string", **NAME_KEYWORDS},
        }

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValidationError("must be an object whose values are strings")
        _check_count(len(value))
        for key, text in value.items():
            _check(key, text)
        return value


class LabelFilters(fields.List[str]):
    """The repeatable parameter `label=key:value`."""

    def __init__(self, about: str) -> None:
        label = fields.String(metadata={"pattern": f"^{LABEL_KEY.pattern}:"})
        keywords = {"description": about, "maxItems": MAX_LABELS}
        super().__init__(label, data_key="label", metadata=keywords)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> list[str | None]:
        _check_count(len(value))
        for label in value:
            key, colon, text = label.partition(":")
            if not colon:
                raise ValidationError("must be key:value")
            _check(key, text)
        return list(value)


def _check_count(count: int) -> None:
    if fault := count_fault(count):
        raise ValidationError(fault)


def _check(key: str, text: object) -> None:
    if fault := key_fault(key):
        raise ValidationError(fault)
    if fault := name_fault(text) if isinstance(text, str) else "must be a string":
        raise ValidationError(f"the value of {dumps(key)} {fault}")
