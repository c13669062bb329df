"""Finds the name that someone meant, where a slip of the keyboard is the likely cause."""

from collections.abc import Iterable

MIN_DATA_KEY_LETTERS = 5
"""Short keys of data, such as `car` and `cat`, are often one letter apart on purpose."""


def near_miss(word: str, names: Iterable[str], *, is_data_key: bool = False) -> str | None:
    """The name that `word` is a near miss of, if there is one.

    A near miss equals the name apart from case, spaces, `_` and `-`, or is one inserted, dropped
    or swapped letter away from it.
    """
    typed = _plain(word)
    others = [(name, _plain(name)) for name in names if name != word]
    for name, plain in others:
        if plain == typed:
            return name
    for name, plain in others:
        long_enough = not is_data_key or max(len(plain), len(typed)) >= MIN_DATA_KEY_LETTERS
        if long_enough and _one_letter_apart(typed, plain):
            return name
    return None


def _plain(name: str) -> str:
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
