"""The URL of a fetch. Each `${ }` is treated by where it falls, so that a value stays a value."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from stepwell_engine.machine.run import Run
from stepwell_engine.machine.scrubbing import MASK, Scrubber
from stepwell_schema.definition import Fetch
from stepwell_schema.expressions import Template, scalar_text
from stepwell_schema.expressions.blocks import Piece, evaluate_pieces
from stepwell_schema.expressions.runtime import MAX_VALUE_BYTES, MIB
from stepwell_schema.values import kind_of

MAX_AUTHORITY_CHARACTERS = 16 * 1024
"""Of the scheme, user information, host and port that stand before a `${ }`."""

_USERINFO = re.compile(r"(?:(?<=://)|(?<=^//))[^/?#]*@")
_AUTHORITY_END = re.compile(r"[/?#]")
_PATH_END = re.compile(r"[?#]")
_HOST_TEXT = re.compile(r"[\w.:\[\]-]*")
_PORT_TEXT = re.compile(r"[0-9]*")
_ENDS_IN_PORT = re.compile(r"(\[.*]|[^:\[]*):[0-9]*")
_SCHEME_TEXT = re.compile(r"[A-Za-z]*")
_DOT_SEGMENT_CHARACTERS = len("/%2E%2E")


class UnsafeUrl(Exception):
    """A value would change which host or resource is called. The text quotes no value."""


def build_url(run: Run, action: Fetch) -> str:
    """The URL with its `query`. Raises `UnsafeUrl`."""
    pieces = evaluate_pieces(action.url, run.evaluate)
    url = scalar(run, action.url) if pieces is None else join_url(pieces)
    return _with_query(url, _query(run, action.query)) if action.query else url


def scalar(run: Run, template: Template) -> str:
    value = run.evaluate(template)
    text = scalar_text(value)
    if text is None:
        raise run.unusable(template.path, f"must be a string, not {kind_of(value)}")
    return text


def shown_url(url: str, scrubber: Scrubber | None) -> str:
    """The URL without its secrets and user information."""
    # Scrubbed first, since a secret may hold the whole URL, password and all.
    return _USERINFO.sub(f"{MASK}@", scrubber.text(url) if scrubber else url, count=1)


def join_url(pieces: Sequence[Piece]) -> str:
    """Write the pieces of a `url` template, each as its position needs. Raises `UnsafeUrl`."""
    if pieces[0].kind == "literal" and pieces[0].text.isspace():
        pieces = pieces[1:]
    head, count = _join_authority(pieces)
    texts, length = [head], len(head)
    in_path = not _PATH_END.search(head)
    path_values: list[tuple[int, int]] = []
    if count > 1 and (last := pieces[count - 1]).kind == "urlencoded" and last.text[:1] == "/":
        path_values += _segments_after_slash(last.text, length - len(last.text))
    for index, piece in enumerate(pieces[count:], count):
        text = piece.text
        if in_path and _follows_base(pieces, index) and text.startswith("/"):
            if piece.kind == "urlencoded":
                path_values += _segments_after_slash(text, length)
        elif not _is_fixed(piece):
            text = _encoded(piece)
            if in_path:
                path_values += _segments(text, length)
        in_path = in_path and not _PATH_END.search(text)
        texts.append(text)
        length += len(text)
    if length > MAX_VALUE_BYTES:
        raise UnsafeUrl(f"the URL is longer than the limit of {MAX_VALUE_BYTES // MIB} MiB")
    url = "".join(texts)
    if any(_is_dot_segment(url, start, end) for start, end in path_values):
        raise UnsafeUrl('a value in the URL makes a path segment empty, "." or ".."')
    return url


def _join_authority(pieces: Sequence[Piece]) -> tuple[str, int]:
    """Write pieces up to the one in which the host ends. Return the text and how many they were."""
    before_at = _before_at_sign(pieces)
    url, value_in_host = pieces[0].text, False
    for index, piece in enumerate(pieces[1:], 1):
        _, has_scheme, authority = url.partition("://")
        if _AUTHORITY_END.search(authority):
            return url, index
        if len(url) > MAX_AUTHORITY_CHARACTERS:
            raise UnsafeUrl(
                f"the URL has more than {MAX_AUTHORITY_CHARACTERS} characters before its path"
            )
        text, host = piece.text, authority.rpartition("@")[2]
        if _is_fixed(piece):
            url += text
        elif not has_scheme:
            if not _SCHEME_TEXT.fullmatch(text):
                raise UnsafeUrl("the URL must start with http:// or https://")
            url += text
        elif _follows_base(pieces, index) and host and not host.endswith(":"):
            url += _after_host(text)
        elif before_at[index]:
            url += _encoded(piece)
        elif _is_unfinished(host):
            url += _in_host(host, text)
            value_in_host = True
        elif not _host_goes_on(host, pieces[index + 1 : index + 2]):
            url += _after_host(text)
        elif re.search("[.:]", host) and not value_in_host and re.search("[./]", text):
            # As in `https://api.example${ path }.json`, unlike `https://shard${ n }.example`.
            url += _after_host(text)
        else:
            url += _in_host(host, text)
            value_in_host = True
    return url, len(pieces)


def _is_fixed(piece: Piece) -> bool:
    """Whether the definition's author or the operator chose the text."""
    return piece.kind in ("literal", "config")


def _follows_base(pieces: Sequence[Piece], index: int) -> bool:
    return index == 1 and pieces[0].kind != "literal"


def _before_at_sign(pieces: Sequence[Piece]) -> list[bool]:
    """For each piece, whether the fixed text after it has an `@` before any `/`, `?` or `#`."""
    answers, found = [], False
    for piece in reversed(pieces):
        answers.append(found)
        if _is_fixed(piece):
            authority, *rest = _AUTHORITY_END.split(piece.text, maxsplit=1)
            found = "@" in authority or (found and not rest)
    return answers[::-1]


def _is_unfinished(host: str) -> bool:
    return not host or host[-1] in ".-_:" or host.count("[") > host.count("]")


def _host_goes_on(host: str, following: Sequence[Piece]) -> bool:
    # A port ends `api.example`, but a name such as `shard` may still lack its number.
    goes_on = r"[\w.-]" if "." in host else r"[\w.:-]"
    return any(_is_fixed(p) and re.match(goes_on, p.text) for p in following)


def _after_host(text: str) -> str:
    if text and not text.startswith("/"):
        raise UnsafeUrl('a value right after the URL\'s host must start with "/"')
    return text


def _in_host(host: str, text: str) -> str:
    allowed = _PORT_TEXT if _ENDS_IN_PORT.fullmatch(host) else _HOST_TEXT
    if not allowed.fullmatch(text):
        raise UnsafeUrl("a value in the URL's host or port has a character that cannot stand there")
    return text


def _encoded(piece: Piece) -> str:
    return piece.text if piece.kind == "urlencoded" else quote(piece.text, safe="")


def _segments(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The span of each path segment in a value. There are several in `urlencode(a) + '/b'`."""
    if _PATH_END.match(text):
        return
    parts = _PATH_END.split(text, maxsplit=1)[0].split("/")
    for index, part in enumerate(parts):
        # The text may end in a slash on purpose.
        if part or index < max(len(parts) - 1, 1):
            yield start, start + len(part)
        start += len(part) + 1


def _segments_after_slash(path: str, start: int) -> Iterable[tuple[int, int]]:
    return _segments(path[1:], start + 1) if path != "/" else ()


def _is_dot_segment(url: str, start: int, end: int) -> bool:
    """Whether the segment around this span is one that servers drop, or take as a step up."""
    before = url[max(start - _DOT_SEGMENT_CHARACTERS, 0) : start].rpartition("/")[2]
    after = _AUTHORITY_END.split(url[end : end + _DOT_SEGMENT_CHARACTERS])[0]
    return unquote(before + url[start:end] + after.rstrip(" ")) in ("", ".", "..")


def _query(run: Run, template: Template) -> str:
    members = run.evaluate(template)
    if not isinstance(members, dict):
        raise run.unusable(template.path, f"must be an object, not {kind_of(members)}")
    pairs = []
    for key in sorted(members):
        member = members[key]
        for value in member if isinstance(member, list) else [member]:
            if value is None:
                continue
            text = scalar_text(value)
            if text is None:
                raise run.unusable((*template.path, key), "must be a scalar or an array of scalars")
            pairs.append(f"{quote(key, safe='')}={quote(text, safe='')}")
    return "&".join(pairs)


def _with_query(url: str, query: str) -> str:
    if not query:
        return url
    url = url.partition("#")[0]
    if "?" not in url:
        return f"{url}?{query}"
    return url + query if url.endswith(("?", "&")) else f"{url}&{query}"
