"""Finds the name that someone meant, where a slip of the keyboard is the likely cause."""

import difflib
from collections.abc import Iterable

MIN_DATA_KEY_LETTERS = 5
"""Short keys of data, such as `car` and `cat`, are often one letter apart on purpose."""
_MIN_GUESSED_LETTERS = 3
_MIN_LIKENESS = 0.8
_MAX_GUESSED_LENGTH = 100


def near_miss(word: str, names: Iterable[str], *, is_data_key: bool = False) -> str | None:
    """The name that `word` is a near miss of, if there is one.

    A near miss equals the name apart from case, spaces, `_` and `-`, or is one inserted, dropped
    or swapped letter away from it.
    """
    typed = plain_form(word)
    others = [(name, plain_form(name)) for name in names if name != word]
    for name, plain in others:
        if plain == typed:
            return name
    for name, plain in others:
        long_enough = not is_data_key or max(len(plain), len(typed)) >= MIN_DATA_KEY_LETTERS
        if long_enough and _one_letter_apart(typed, plain):
            return name
    return None


def nearest(word: str, names: Iterable[str]) -> str | None:
    """The name to offer for an unknown word, or None if any would be far-fetched.

    It is a near miss, or is spelt much the same, or is the word with more words after it.
    """
    word, names = word[:_MAX_GUESSED_LENGTH], list(names)
    meant = near_miss(word, names)
    # Any two words of one or two letters are a letter or so apart.
    if meant and (
        max(len(word), len(meant)) >= _MIN_GUESSED_LETTERS
        or sorted(word.lower()) == sorted(meant.lower())
    ):
        return meant
    alike = difflib.get_close_matches(word, names, n=1, cutoff=_MIN_LIKENESS)
    longer = (name for name in names if name.startswith((f"{word}_", f"{word}-", f"{word}.")))
    return alike[0] if alike else min(longer, key=len, default=None)


def plain_form(name: str) -> str:
    """The name without its case, spaces, `_` and `-`."""
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")


def _one_letter_apart(first: str, second: str) -> bool:
    """Digits are not letters, so `line1` and `line2` are two names."""
    if abs(len(first) - len(second)) > 1:
        return False
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    while first and first[-1:] == second[-1:]:
        first, second = first[:-1], second[:-1]
    if not (first + second).isalpha():
        return False
    return max(len(first), len(second)) == 1 or (len(first) == 2 and first == second[::-1])
