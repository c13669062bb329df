"""Splits an expression into tokens, and finds where a `${ }` block ends."""

import re
import sys
from decimal import Decimal, DecimalException
from typing import NamedTuple

from stepwell_schema.expressions import numbers
from stepwell_schema.expressions.errors import Fault, InvalidSyntax
from stepwell_schema.values import Number

MAX_SOURCE_LENGTH = 16_384
MAX_OPEN_BRACKETS = 50


class Token(NamedTuple):
    kind: str
    """`name`, `integer`, `decimal`, `string`, `comment`, `end`, or the symbol itself."""
    position: int
    text: str = ""
    """As written, except that a string has lost its quotes and escapes."""
    number: Number = 0


# Atomic groups, since before Python 3.11.5 `(?:_[0-9]++)*+` would keep a trailing `_`.
_DIGITS = r"[0-9]++(?>(?:_[0-9]++)*)"
_TOKEN = re.compile(
    rf"""
      (?P<space>   \s++ | /\* .*? \*/ )
    | (?P<comment> // [^\n}}]*+ )
    | (?P<radix>   0[xX] [0-9a-fA-F]++ (?>(?:_[0-9a-fA-F]++)*)
                 | 0[oO] [0-7]++ (?>(?:_[0-7]++)*)
                 | 0[bB] [01]++ (?>(?:_[01]++)*) )
    | (?P<number>  (?: {_DIGITS} (?:\.(?:{_DIGITS})?)? | \.{_DIGITS} ) (?:[eE][+-]?{_DIGITS})? )
    | (?P<name>    [\w$]++ )
    | (?P<string>  " (?:[^"\\\r\n]++|\\[^\r\n])*+ " | ' (?:[^'\\\r\n]++|\\[^\r\n])*+ ' )
    | (?P<raw>     ` (?:[^`]++|``)*+ ` )
    | (?P<foreign> === | !== | \*\* | \?: | \?\.(?![0-9]) | /\* )
    | (?P<symbol>  \?\? | && | \|\| | => | [=!<>]= | [-+*/%<>!?:.,()\[\]{{}}] )
    """,
    re.VERBOSE | re.DOTALL,
)
_SPACE = re.compile(r"\s*")
_REST_OF_LINE = re.compile(r"[^\n]*")
_NAME_CHARACTER = re.compile(r"[\w$]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{3}|.)")
_LETTER_ESCAPES = dict(zip("\\\"'nrtabfv", "\\\"'\n\r\t\a\b\f\v", strict=True))

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_ENDS = {"name", "integer", "decimal", "string", ")", "]", "}"}

_UNCLOSED_STRING = "this string is not closed on its line; only a string in backticks spans lines"
_MISTAKES = {
    "===": "there is no `===`; use `==`",
    "!==": "there is no `!==`; use `!=`",
    "=": "there is no `=`; use `==` to compare",
    "&": "there is no `&`; use `&&`",
    "|": "there is no `|`; use `||`, or `??` for a default",
    "**": "there is no `**`; multiply with `*`",
    "?.": "there is no `?.`; use `.`, which gives null when it reads through null",
    "?:": "there is no `?:`; use `??` for a default",
    ";": "there is no `;`; write one expression",
    "/*": "this comment is not closed with `*/`",
    '"': _UNCLOSED_STRING,
    "'": _UNCLOSED_STRING,
    "`": "this string is not closed with a backtick",
}


def tokenize(source: str, start: int, *, in_block: bool) -> list[Token]:
    """The tokens from `start`, then an `end` token: at the block's `}`, or at the source's end."""
    return _Lexer(source, start, in_block=in_block).read()


def comments_in(source: str, start: int, *, in_block: bool) -> tuple[list[Token], int]:
    """The `//` comments of the expression at `start`, and the offset at which it ends."""
    lexer = _Lexer(source, start, in_block=in_block)
    return lexer.comments, lexer.read()[-1].position


class _Lexer:
    def __init__(self, source: str, start: int, *, in_block: bool) -> None:
        self.source = source
        self.start = start
        self.in_block = in_block
        self.tokens: list[Token] = []
        self.comments: list[Token] = []
        self.open_brackets: list[Token] = []
        self.open_conditionals = 0

    def read(self) -> list[Token]:
        first = position = self._after(_SPACE, self.start)
        while position < len(self.source) and not self._closes_block(position):
            position = self._read_one(position)
            if position - first > MAX_SOURCE_LENGTH:
                raise InvalidSyntax(
                    f"the expression is longer than the limit of {MAX_SOURCE_LENGTH:,} characters",
                    first + MAX_SOURCE_LENGTH,
                )
        if self.open_brackets:
            opener = self.open_brackets[-1]
            message = f"this `{opener.kind}` is not closed with `{_CLOSERS[opener.kind]}`"
            raise InvalidSyntax(message, opener.position)
        if self.in_block and position == len(self.source):
            message = "this `${` is not closed with `}`; write `$${` to keep it as text"
            raise InvalidSyntax(message, self.start - len("${"))
        return [*self.tokens, Token("end", position)]

    def _after(self, pattern: re.Pattern[str], position: int) -> int:
        match = pattern.match(self.source, position)
        return match.end() if match else position

    def _closes_block(self, position: int) -> bool:
        return self.in_block and not self.open_brackets and self.source.startswith("}", position)

    def _read_one(self, position: int) -> int:
        """Take the token or the gap at `position`, and return where it ends."""
        match = _TOKEN.match(self.source, position)
        if match is None or match.lastgroup == "foreign":
            raise _unexpected(match[0] if match else self.source[position], position)
        text, end = match[0], match.end()
        match match.lastgroup:
            case "comment":
                # A `}` ends a block even inside a line comment, if what precedes it is whole.
                if not (self._closes_block(end) and self._is_whole()):
                    end = self._after(_REST_OF_LINE, end)
                self.comments.append(Token("comment", position, self.source[position + 2 : end]))
            case "radix" | "number":
                if _NAME_CHARACTER.match(self.source, end):
                    raise InvalidSyntax("a number cannot be followed by this character", end)
                self.tokens.append(_number(text, position, has_radix=match.lastgroup == "radix"))
            case "name":
                self.tokens.append(_name(text, position))
            case "string" | "raw":
                self.tokens.append(_string(text, position))
            case "symbol":
                self._add_symbol(Token(text, position, text))
        return end

    def _is_whole(self) -> bool:
        ends_in_operand = bool(self.tokens) and self.tokens[-1].kind in _OPERAND_ENDS
        return ends_in_operand and not self.open_conditionals

    def _add_symbol(self, token: Token) -> None:
        self.tokens.append(token)
        if token.kind in _CLOSERS:
            self.open_brackets.append(token)
            if len(self.open_brackets) > MAX_OPEN_BRACKETS:
                message = f"more than the limit of {MAX_OPEN_BRACKETS} brackets are open here"
                raise InvalidSyntax(message, token.position)
        elif token.kind in _CLOSERS.values():
            if not self.open_brackets:
                raise InvalidSyntax(f"this `{token.kind}` closes nothing", token.position)
            expected = _CLOSERS[self.open_brackets.pop().kind]
            if token.kind != expected:
                raise InvalidSyntax(f"expected `{expected}`, found `{token.kind}`", token.position)
        elif token.kind in ("?", ":") and not self.open_brackets:
            self.open_conditionals += 1 if token.kind == "?" else -1


def _unexpected(text: str, position: int) -> InvalidSyntax:
    shown = f"`{text}`" if text.isprintable() else f"U+{ord(text):04X}"
    return InvalidSyntax(_MISTAKES.get(text, f"unexpected character {shown}"), position)


def _name(text: str, position: int) -> Token:
    # `\w` also admits signs such as ½, and a leading digit of another script.
    if not text.isascii():
        for offset, character in enumerate(text):
            if not (character.isalpha() or character in "_$" or (offset and character.isdecimal())):
                raise _unexpected(character, position + offset)
    return Token("name", position, text)


def _number(text: str, position: int, *, has_radix: bool) -> Token:
    try:
        number = numbers.computed(int(text, 0) if has_radix else Decimal(text))
    except (Fault, DecimalException):
        raise InvalidSyntax(numbers.TOO_LONG, position) from None
    is_decimal = not has_radix and any(mark in text for mark in ".eE")
    return Token("decimal" if is_decimal else "integer", position, text, number)


def _string(quoted: str, position: int) -> Token:
    body = quoted[1:-1]
    if quoted.startswith("`"):
        text = body.replace("``", "`")
    else:
        text = _ESCAPE.sub(lambda match: _unescape(match[1], position + 1 + match.start()), body)
    if _SURROGATE.search(text):
        message = r"a string cannot hold a surrogate; write the whole code point, as in \U0001F600"
        raise InvalidSyntax(message, position)
    return Token("string", position, text)


def _unescape(escape: str, position: int) -> str:
    if escape in _LETTER_ESCAPES:
        return _LETTER_ESCAPES[escape]
    if len(escape) == 1:
        message = r"unknown escape; write `\\` for a backslash, or put the string in backticks"
        raise InvalidSyntax(message, position)
    code_point = int(escape, 8) if escape.isdigit() else int(escape[1:], 16)
    if code_point > sys.maxunicode:
        raise InvalidSyntax("this escape is past the last code point, U+10FFFF", position)
    return chr(code_point)
