"""The function `match`, and its regular expressions."""

import re
from functools import lru_cache
from typing import Any

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.expressions.functions.arguments import built, need_string
from stepwell_schema.expressions.functions.model import Function
from stepwell_schema.expressions.runtime import Evaluation
from stepwell_schema.regex import compile_regex
from stepwell_schema.types.model import NULL, STRING, Scalar, Type, array_of
from stepwell_schema.values import Json

MAX_PATTERNS = 100
"""Different ones in one definition, since each can take milliseconds to compile."""
_MAX_GROUPS = 32
_MAX_PATTERN_BYTES = 1024 * 1024

_CALL_UNITS = 50
_INSTRUCTIONS_COMPILED_PER_UNIT = 4
# RE2 is linear in the text, but at worst it runs every instruction for each byte.
_INSTRUCTIONS_RUN_PER_UNIT = 32

# A group can be left out of a match only by a choice, or by a repetition around it.
_MAY_SKIP_GROUP = re.compile(r"\||(\)|\\E)[?*{]")


@lru_cache(maxsize=MAX_PATTERNS)
def _compiled_or_fault(pattern: str) -> Any:
    """A fault is returned and not raised, so that it is cached too."""
    try:
        regex = compile_regex(pattern, captures=True, max_bytes=_MAX_PATTERN_BYTES)
    except ValueError as error:
        return f"invalid pattern: {error} (RE2 has no lookaround or back-references)"
    if regex.groups > _MAX_GROUPS:
        return f"the pattern has more than the limit of {_MAX_GROUPS} groups"
    return regex


def _compiled(pattern: str) -> Any:
    if isinstance(regex := _compiled_or_fault(pattern), str):
        raise ValueError(regex)
    return regex


def match(run: Evaluation, text: Json, pattern: Json) -> Json:
    data = run.scan(need_string("match", text)).encode()
    try:
        regex = _compiled(run.scan(need_string("match", pattern)))
    except ValueError:
        raise Fault("`match` needs a valid RE2 pattern") from None
    # Compiling is paid for at each call, so that the count does not depend on the cache.
    run.spend(_CALL_UNITS + regex.programsize // _INSTRUCTIONS_COMPILED_PER_UNIT)
    run.spend(len(data) * regex.programsize // _INSTRUCTIONS_RUN_PER_UNIT)
    if (found := regex.search(data)) is None:
        return None
    # `\C` matches one byte, which may be a part of a character.
    groups = [found.group(), *found.groups()]
    texts = [None if one is None else run.join([one.decode(errors="replace")]) for one in groups]
    return built(run, texts)


def _type_of_match(_: Type, pattern: Type) -> Type:
    [literal] = pattern
    assert isinstance(literal, Scalar)
    [text] = map(str, literal.values or ())
    groups = _compiled(text).groups
    items = STRING | NULL if groups and _MAY_SKIP_GROUP.search(text) else STRING
    return array_of(items, groups + 1, groups + 1) | NULL


FUNCTIONS = {
    "match": Function(
        usage="match(s, pattern)",
        summary="an array of the first match and its groups, or null if there is no match",
        takes=[(STRING, STRING)],
        parsers={1: _compiled},
        pattern_index=1,
        gives=_type_of_match,
        evaluate=match,
    ),
}
