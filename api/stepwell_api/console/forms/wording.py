"""What is wrong with a typed value, in words for the person who typed it."""

import re

from stepwell_api.console.forms.fields import Field
from stepwell_schema.values import InvalidJson

_MALFORMED = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")
_JSON_ADVICE = {
    "trailing comma": "take out the comma before the closing bracket",
    "trailing characters": "something more follows the end of the value",
    "object keys": "put double quotes around the name",
    "expected ':'": "a colon must follow the name",
    "expected ','": "a comma or a closing bracket is missing",
    "invalid number": "write a number as 1200 or 0.5",
    "invalid escape": "write a backslash in a text as two",
}
_USUAL_JSON_ADVICE = "look for a stray character, or a text without its double quotes"

_LENGTH = re.compile(r"has (fewer|more) (characters|elements) than the \w+ of (\d+)")
_PLAINER = {
    "is required": "needs an answer",
    "must be an integer, but has a fraction": "must be a whole number",
    "must not have two equal elements": "has the same entry twice",
    'must not match the schema under "not"': "has a value that is not allowed here",
    ' (since the schema\'s "if" holds)': ", given the other answers",
    ' (since the schema\'s "if" does not hold)': ", given the other answers",
}


def json_fault(text: str, error: InvalidJson) -> str:
    """Say why a text is not JSON, and where."""
    if "truncated" in str(error):
        return "is not JSON: it ends too soon, so look for a missing closing quote or bracket"
    found = _MALFORMED.fullmatch(str(error))
    if found is None:
        return f"cannot be read: {error}"
    advice = (words for cause, words in _JSON_ADVICE.items() if found[1].startswith(cause))
    lines = text.encode()[: int(found[2])].decode(errors="ignore").split("\n")
    place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
    return f"is not JSON near {place}: {next(advice, _USUAL_JSON_ADVICE)}"


def plainly(message: str, field: Field) -> str:
    """Reword what a schema says of the value of a field."""
    for said, plainer in _PLAINER.items():
        message = message.replace(said, plainer)
    if found := _LENGTH.match(message):
        element = "row" if field.row else "choice" if field.options else "element"
        unit = "character" if found[2] == "characters" else element
        bound = too_few if found[1] == "fewer" else too_many
        return bound(int(found[3]), unit) + message[found.end() :]
    if message.startswith("must match the pattern") and field.default_text:
        return f"must be written like {field.default_text}; it {message}"
    return message


def too_few(least: int, unit: str) -> str:
    return f"needs at least {least:,} {unit}{'s' * (least != 1)}"


def too_many(most: int, unit: str) -> str:
    return f"can have at most {most:,} {unit}{'s' * (most != 1)}"
