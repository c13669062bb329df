"""The functions of arrays. `len`, `contains` and `slice` take strings too."""

from collections.abc import Iterator
from typing import Any

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.expressions.functions.arguments import (
    built,
    count_search,
    need_array,
    need_each,
    need_integer,
    need_string,
    wrong_kind,
)
from stepwell_schema.expressions.functions.model import (
    ARRAY,
    OBJECT,
    Callback,
    Function,
    LambdaGiving,
)
from stepwell_schema.expressions.runtime import (
    ELEMENT_BYTES,
    Evaluation,
    number_units,
    string_bytes,
)
from stepwell_schema.types.algebra import elements, union
from stepwell_schema.types.model import (
    BOOLEAN,
    INTEGER,
    NULL,
    NUMBER,
    SCALAR,
    STRING,
    UNDECLARED,
    UNKNOWN,
    Type,
    array_of,
    kinds_of,
)
from stepwell_schema.values import Json, canonical, is_integer, is_number, kind_of
from stepwell_schema.work import BYTES_PER_UNIT

_TEST = LambdaGiving(BOOLEAN)
_INTEGER_BYTES = 32


def map_(run: Evaluation, items: Json, callback: Callback) -> Json:
    items = built(run, need_array("map", items))
    return [callback(run, item, index) for index, item in enumerate(items)]


def _verdicts(
    name: str, run: Evaluation, items: Json, test: Callback
) -> Iterator[tuple[Json, bool]]:
    for index, item in enumerate(need_array(name, items)):
        verdict = test(run, item, index)
        if not isinstance(verdict, bool):
            raise wrong_kind(name, "its lambda to give a boolean", verdict)
        yield item, verdict


def filter_(run: Evaluation, items: Json, test: Callback) -> Json:
    return built(run, [item for item, passed in _verdicts("filter", run, items, test) if passed])


def any_(run: Evaluation, items: Json, test: Callback) -> Json:
    return any(passed for _, passed in _verdicts("any", run, items, test))


def all_(run: Evaluation, items: Json, test: Callback) -> Json:
    return all(passed for _, passed in _verdicts("all", run, items, test))


def find(run: Evaluation, items: Json, test: Callback) -> Json:
    return next((item for item, passed in _verdicts("find", run, items, test) if passed), None)


def first(run: Evaluation, items: Json) -> Json:
    items = need_array("first", items)
    return items[0] if items else None


def last(run: Evaluation, items: Json) -> Json:
    items = need_array("last", items)
    return items[-1] if items else None


def length(run: Evaluation, value: Json) -> Json:
    if not isinstance(value, (list, dict, str)):
        raise wrong_kind("len", "an array, an object or a string", value)
    return len(value)


def contains(run: Evaluation, whole: Json, part: Json) -> Json:
    if isinstance(whole, str):
        part = need_string("contains", part)
        count_search(run, whole, part)
        return part in whole
    if part is None or isinstance(part, (list, dict)):
        raise wrong_kind("contains", "a string, a number or a boolean to look for", part)
    items = need_array("contains", whole)
    if isinstance(part, str):
        run.spend(len(items) * (1 + len(part) // BYTES_PER_UNIT) // 8)
        return part in items
    if is_number(part):
        # A long integer is slow to compare with a decimal, whichever side it is on.
        run.spend(
            sum(
                number_units(item)
                for item in items
                if is_number(item) and type(item) is not type(part)
            )
        )
        units = number_units(part) // 5
    else:
        units = 1
    run.spend(len(items) * units)
    # To Python, 1 and True are equal.
    kind = kind_of(part)
    return any(item == part and kind_of(item) == kind for item in items)


def flatten(run: Evaluation, arrays: Json) -> Json:
    inner = need_each(run, "flatten", arrays, need_array)
    run.reserve(sum(map(len, inner)) * ELEMENT_BYTES)
    return [item for items in inner for item in items]


def chunk(run: Evaluation, items: Json, size: Json) -> Json:
    items = built(run, need_array("chunk", items))
    if not is_integer(size) or size < 1:
        raise Fault("`chunk` needs a size that is a whole number, at least 1")
    step = int(size)
    return built(run, [items[start : start + step] for start in range(0, len(items), step)])


def concat(run: Evaluation, *arrays: Json) -> Json:
    return flatten(run, [need_array("concat", items) for items in arrays])


def slice_(run: Evaluation, whole: Json, *positions: Json) -> Json:
    if not isinstance(whole, (list, str)):
        raise wrong_kind("slice", "an array or a string", whole)
    start, stop, *_ = *(need_integer(run, "slice", one) for one in positions), None
    if isinstance(whole, str):
        return run.join([whole[start:stop]])
    return built(run, whole[start:stop])


def unique(run: Evaluation, items: Json) -> Json:
    kept: dict[object, Json] = {}
    for item in built(run, need_array("unique", items)):
        if isinstance(item, (list, dict)):
            raise wrong_kind("unique", "strings, numbers, booleans or nulls", item)
        run.spend(2 * number_units(item) if is_number(item) else 2)
        # By text, since to Python 1 is True, and numbers can be chosen to share one hash.
        kept.setdefault(run.scan(item) if isinstance(item, str) else (canonical(item),), item)
    return [*kept.values()]


def sort(run: Evaluation, items: Json, key_of: Callback) -> Json:
    items = built(run, need_array("sort", items))
    keys: list[Any] = [key_of(run, item, index) for index, item in enumerate(items)]
    if all(isinstance(key, str) for key in keys):
        units = len(keys) + sum(map(string_bytes, keys)) // BYTES_PER_UNIT
    elif all(map(is_number, keys)):
        # Each may be compared with the longest.
        units = len(keys) * max(map(number_units, keys)) // 4
    else:
        raise Fault("`sort` needs its lambda to give only numbers or only strings")
    run.spend(units * len(keys).bit_length())
    return [items[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]


def range_(run: Evaluation, count: Json) -> Json:
    count = max(need_integer(run, "range", count), 0)
    run.spend(count)
    run.reserve(count * (ELEMENT_BYTES + _INTEGER_BYTES))
    return [*range(count)]


def _element_or_null(items: Type, *_: Type) -> Type:
    return elements(items) | NULL


def _same_elements(items: Type, *_: Type) -> Type:
    return array_of(elements(items))


def _type_of_slice(whole: Type, *_: Type) -> Type:
    parts = {"array": _same_elements(whole), "string": STRING, "undeclared": UNDECLARED}
    return union(parts[kind] for kind in kinds_of(whole))


FUNCTIONS = {
    "map": Function(
        usage="map(xs, x => e)",
        summary="an array of `e` for each element, in order",
        takes=[(ARRAY, LambdaGiving(UNKNOWN))],
        gives=lambda _, result: array_of(result),
        evaluate=map_,
    ),
    "filter": Function(
        usage="filter(xs, x => test)",
        summary="the elements that pass the test",
        takes=[(ARRAY, _TEST)],
        gives=_same_elements,
        evaluate=filter_,
    ),
    "any": Function(
        usage="any(xs, x => test)",
        summary="whether some element passes; it stops at the first that does",
        takes=[(ARRAY, _TEST)],
        gives=BOOLEAN,
        evaluate=any_,
    ),
    "all": Function(
        usage="all(xs, x => test)",
        summary="whether every element passes; it stops at the first that does not",
        takes=[(ARRAY, _TEST)],
        gives=BOOLEAN,
        evaluate=all_,
    ),
    "find": Function(
        usage="find(xs, x => test)",
        summary="the first element that passes the test, or null if none does",
        takes=[(ARRAY, _TEST)],
        gives=_element_or_null,
        reads_elements=True,
        evaluate=find,
    ),
    "first": Function(
        usage="first(xs)",
        summary="the first element, or null if there are none",
        takes=[(ARRAY,)],
        gives=_element_or_null,
        reads_elements=True,
        evaluate=first,
    ),
    "last": Function(
        usage="last(xs)",
        summary="the last element, or null if there are none",
        takes=[(ARRAY,)],
        gives=_element_or_null,
        reads_elements=True,
        evaluate=last,
    ),
    "len": Function(
        usage="len(x)",
        summary="how many elements, keys or code points it has",
        takes=[(ARRAY | OBJECT | STRING,)],
        gives=INTEGER,
        evaluate=length,
    ),
    "contains": Function(
        usage="contains(x, part)",
        summary="whether an array holds the scalar, or a string the substring",
        takes=[(ARRAY, SCALAR), (STRING, STRING)],
        gives=BOOLEAN,
        reads_elements=True,
        evaluate=contains,
    ),
    "flatten": Function(
        usage="flatten(xss)",
        summary="the elements of each inner array, in one array",
        takes=[(array_of(ARRAY),)],
        gives=lambda arrays: array_of(elements(elements(arrays))),
        reads_elements=True,
        evaluate=flatten,
    ),
    "chunk": Function(
        usage="chunk(xs, size)",
        summary="the elements in arrays of `size`, of which the last may be shorter",
        takes=[(ARRAY, INTEGER)],
        gives=lambda items, _: array_of(array_of(elements(items))),
        evaluate=chunk,
    ),
    "concat": Function(
        usage="concat(xs, ys, …)",
        summary="the elements of two or more arrays, in one array",
        takes=[(ARRAY, ARRAY)],
        repeats_last=True,
        gives=lambda *arrays: array_of(union(map(elements, arrays))),
        evaluate=concat,
    ),
    "slice": Function(
        usage="slice(x, from, to?)",
        summary="the elements or code points from `from` up to, but without, `to`",
        takes=[(ARRAY | STRING, INTEGER), (ARRAY | STRING, INTEGER, INTEGER)],
        gives=_type_of_slice,
        evaluate=slice_,
    ),
    "unique": Function(
        usage="unique(scalars)",
        summary="the elements without those that equal an earlier one",
        takes=[(array_of(SCALAR | NULL),)],
        gives=_same_elements,
        reads_elements=True,
        evaluate=unique,
    ),
    "sort": Function(
        usage="sort(xs, x => key)",
        summary="the elements by rising key, a number or a string; ties keep their order",
        takes=[(ARRAY, LambdaGiving(NUMBER)), (ARRAY, LambdaGiving(STRING))],
        gives=_same_elements,
        evaluate=sort,
    ),
    "range": Function(
        usage="range(n)",
        summary="the integers from 0 that are below `n`",
        takes=[(INTEGER,)],
        gives=array_of(INTEGER),
        evaluate=range_,
    ),
}
