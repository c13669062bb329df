"""Labels, as a body gives them and as a query filters by them."""

import re
from typing import Any

from marshmallow import ValidationError, fields

from stepwell_api.fields import NAME_KEYWORDS
from stepwell_schema.values import dumps, name_fault

MAX_LABELS = 20

_MAX_KEY_LENGTH = 63
_KEY = re.compile(rf"[A-Za-z0-9_./-]{{1,{_MAX_KEY_LENGTH}}}")


class Labels(fields.Dict):
    def __init__(self, about: str = "") -> None:
        super().__init__(keys=fields.String(), values=fields.String(), allow_none=True)
        self.metadata = {
            "description": about,
            "maxProperties": MAX_LABELS,
            "propertyNames": {"pattern": f"^{_KEY.pattern}$"},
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
        label = fields.String(metadata={"pattern": f"^{_KEY.pattern}:"})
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
    if count > MAX_LABELS:
        raise ValidationError(f"{count} are over the limit of {MAX_LABELS}")


def _check(key: str, text: object) -> None:
    if not _KEY.fullmatch(key):
        raise ValidationError(
            f"the key {dumps(key[: _MAX_KEY_LENGTH + 1])} must be 1 to {_MAX_KEY_LENGTH} "
            "of the characters A-Z a-z 0-9 _ . / -"
        )
    if fault := name_fault(text) if isinstance(text, str) else "must be a string":
        raise ValidationError(f"the value of {dumps(key)} {fault}")
