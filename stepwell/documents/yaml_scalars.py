"""What a YAML scalar means: the 1.2 core schema, kept to what JSON can hold exactly."""

import re
from decimal import Decimal, InvalidOperation

from stepwell_schema.values import MAX_DIGITS, Json, Number, has_too_many_digits, kind_of

_WORDS: dict[str, Json] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
# Digits after a leading zero stay text: as a number, a postcode would lose it.
_DECIMAL = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")

_TEXT_TAG = "tag:yaml.org,2002:str"
_TAG_KINDS = {
    "tag:yaml.org,2002:null": "null",
    "tag:yaml.org,2002:bool": "boolean",
    "tag:yaml.org,2002:int": "number",
    "tag:yaml.org,2002:float": "number",
}


class BadScalar(ValueError):
    pass


def scalar_value(text: str, *, plain: bool, tag: str | None) -> Json:
    if tag in _TAG_KINDS:
        value = _plain_value(text)
        if kind_of(value) != _TAG_KINDS[tag]:
            raise BadScalar(f"the value is tagged as a {_TAG_KINDS[tag]}, but is not one")
        return value
    return _plain_value(text) if plain and tag is None else scalar_text(text, tag=tag)


def scalar_text(text: str, *, tag: str | None) -> str:
    # Even a bare `!` is refused: YAML would silently drop it from `case: ! input.paid`.
    if tag not in (None, _TEXT_TAG):
        raise BadScalar(f"the tag {tag} is not supported; quote a value that starts with !")
    try:
        # JSON spells an emoji as two escapes, which the parser leaves as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise BadScalar("the text has an unpaired surrogate escape") from None


def _plain_value(text: str) -> Json:
    if text in _WORDS:
        return _WORDS[text]
    if _NOT_FINITE.fullmatch(text):
        raise BadScalar(f"{text} is not a number that JSON can hold; if it is text, quote it")
    if _DECIMAL.fullmatch(text) or _OTHER_BASE.fullmatch(text):
        return _number(text)
    return text


def _number(text: str) -> Number:
    too_long = BadScalar(
        f"a number is longer than the limit of {MAX_DIGITS} digits; if it is text, quote it"
    )
    try:
        number = int(text, 0) if _OTHER_BASE.fullmatch(text) else Decimal(text)
    except InvalidOperation:
        raise too_long from None
    if has_too_many_digits(number):
        raise too_long
    return int(number) if text.lstrip("+-").isdigit() else number
