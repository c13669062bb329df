"""The functions of objects."""

from functools import reduce

from stepwell_schema.expressions.functions.arguments import built, need_object
from stepwell_schema.expressions.functions.model import OBJECT, STRINGS, Function
from stepwell_schema.expressions.runtime import MEMBER_BYTES, Evaluation
from stepwell_schema.types.algebra import overlaid
from stepwell_schema.values import Json
from stepwell_schema.work import BYTES_PER_UNIT


def keys(run: Evaluation, value: Json) -> Json:
    value = need_object("keys", value)
    run.spend((len(value) + sum(map(len, value)) // BYTES_PER_UNIT) * len(value).bit_length() // 2)
    return built(run, sorted(value))


def merge(run: Evaluation, *objects: Json) -> Json:
    merged: dict[str, Json] = {}
    for value in objects:
        members = need_object("merge", value)
        run.spend(len(members) + sum(map(len, members)) // BYTES_PER_UNIT)
        run.reserve(len(members) * MEMBER_BYTES)
        merged |= members
    return merged


FUNCTIONS = {
    "keys": Function(
        usage="keys(object)",
        summary="its keys, sorted by code point",
        takes=[(OBJECT,)],
        gives=STRINGS,
        evaluate=keys,
    ),
    "merge": Function(
        usage="merge(a, b, …)",
        summary="one object with the keys of all; a later value replaces an earlier one whole",
        takes=[(OBJECT, OBJECT)],
        repeats_last=True,
        gives=lambda *objects: reduce(overlaid, objects),
        evaluate=merge,
    ),
}
