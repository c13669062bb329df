"""The functions of strings."""

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.expressions.functions.arguments import (
    count_search,
    need_each,
    need_scalar_text,
    need_string,
)
from stepwell_schema.expressions.functions.model import STRINGS, Function
from stepwell_schema.expressions.runtime import Evaluation, check_length, string_bytes
from stepwell_schema.types.model import BOOLEAN, SCALAR, STRING
from stepwell_schema.values import Json

_STRING_OVERHEAD_BYTES = 64


def string(run: Evaluation, value: Json) -> Json:
    return run.join([need_scalar_text(run, "string", value)])


def join(run: Evaluation, items: Json, separator: Json) -> Json:
    strings = need_each(run, "join", items, need_string)
    parts = [need_string("join", separator)] * (2 * len(strings) - 1)
    parts[::2] = strings
    return run.join(parts)


def split(run: Evaluation, value: Json, separator: Json) -> Json:
    text, separator = need_string("split", value), need_string("split", separator)
    if not separator:
        raise Fault("`split` needs a separator that is not empty")
    count_search(run, text, separator)
    run.reserve(string_bytes(text) + text.count(separator) * _STRING_OVERHEAD_BYTES)
    return [*text.split(separator)]


def lower(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(need_string("lower", value)).lower()])


def upper(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(need_string("upper", value)).upper()])


def trim(run: Evaluation, value: Json) -> Json:
    return run.join([run.scan(need_string("trim", value)).strip()])


def replace(run: Evaluation, *arguments: Json) -> Json:
    text, old, new = (need_string("replace", argument) for argument in arguments)
    if not old:
        raise Fault("`replace` needs text to look for that is not empty")
    count_search(run, text, old)
    count = text.count(old)
    check_length(len(text) + count * (len(new) - len(old)))
    run.spend(count // 4)
    return run.join([text.replace(old, new)])


def starts_with(run: Evaluation, text: Json, part: Json) -> Json:
    return need_string("starts_with", text).startswith(run.scan(need_string("starts_with", part)))


def ends_with(run: Evaluation, text: Json, part: Json) -> Json:
    return need_string("ends_with", text).endswith(run.scan(need_string("ends_with", part)))


FUNCTIONS = {
    "string": Function(
        usage="string(scalar)",
        summary="its text, as `${ }` writes it",
        takes=[(SCALAR,)],
        gives=STRING,
        evaluate=string,
    ),
    "join": Function(
        usage="join(strings, separator)",
        summary="one string, with the separator between the parts",
        takes=[(STRINGS, STRING)],
        gives=STRING,
        reads_elements=True,
        evaluate=join,
    ),
    "split": Function(
        usage="split(s, separator)",
        summary="the parts between the separators; an empty separator is an error",
        takes=[(STRING, STRING)],
        gives=STRINGS,
        evaluate=split,
    ),
    "lower": Function(
        usage="lower(s)",
        summary="the string in lower case",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=lower,
    ),
    "upper": Function(
        usage="upper(s)",
        summary="the string in upper case",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=upper,
    ),
    "trim": Function(
        usage="trim(s)",
        summary="the string without the white space at either end",
        takes=[(STRING,)],
        gives=STRING,
        evaluate=trim,
    ),
    "replace": Function(
        usage="replace(s, old, new)",
        summary="the string with `new` for each `old`; an empty `old` is an error",
        takes=[(STRING, STRING, STRING)],
        gives=STRING,
        evaluate=replace,
    ),
    "starts_with": Function(
        usage="starts_with(s, part)",
        summary="whether the string starts with the part",
        takes=[(STRING, STRING)],
        gives=BOOLEAN,
        evaluate=starts_with,
    ),
    "ends_with": Function(
        usage="ends_with(s, part)",
        summary="whether the string ends with the part",
        takes=[(STRING, STRING)],
        gives=BOOLEAN,
        evaluate=ends_with,
    ),
}
