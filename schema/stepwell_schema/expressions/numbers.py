"""Exact arithmetic. A computed number is an `int` if whole, else a `Decimal` with no trailing 0."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

from stepwell_schema.expressions.errors import Fault
from stepwell_schema.values import MAX_DIGITS, Number, has_too_many_digits, is_integer

DIVISION_DIGITS = 34
TOO_LONG = f"a number is longer than the limit of {MAX_DIGITS:,} digits"

# Decimal's own operators round to the thread's context, so every operation names one of these.
_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_DIVISION = Context(prec=DIVISION_DIGITS, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)


def checked(number: Number) -> Number:
    """The same number, if it is within the limit on digits."""
    if isinstance(number, Decimal):
        # Several times quicker than counting digits, and it settles nearly every number.
        text = _EXACT.to_sci_string(number)
        if len(text) <= MAX_DIGITS and "E" not in text:
            return number
    if has_too_many_digits(number):
        raise Fault(TOO_LONG)
    return number


def computed(number: Number) -> Number:
    """A result in its shortest form, if that is within the limit on digits."""
    if isinstance(number, int):
        return checked(number)
    shortest = checked(_EXACT.normalize(number))
    whole = int(shortest)
    return whole if whole == shortest else shortest


def add(left: Number, right: Number) -> Number:
    return computed(_EXACT.add(checked(left), checked(right)))


def subtract(left: Number, right: Number) -> Number:
    return computed(_EXACT.subtract(checked(left), checked(right)))


def multiply(left: Number, right: Number) -> Number:
    return computed(_EXACT.multiply(checked(left), checked(right)))


def divide(left: Number, right: Number) -> Number:
    if not right:
        raise Fault("division by zero")
    return computed(_DIVISION.divide(checked(left), checked(right)))


def remainder(left: Number, right: Number) -> Number:
    """With the sign of `left`, where Python's `%` takes that of `right`."""
    if not (is_integer(checked(left)) and is_integer(checked(right))):
        raise Fault("`%` needs whole numbers, but got one with a fraction")
    if not right:
        raise Fault("remainder of a division by zero")
    size = abs(int(left)) % abs(int(right))
    return -size if left < 0 else size


def negate(number: Number) -> Number:
    return computed(-number if isinstance(number, int) else number.copy_negate())


def rounded(number: Number, places: int) -> Number:
    """Halves go away from zero."""
    unit = Decimal((0, (1,), -places))
    return computed(Decimal(checked(number)).quantize(unit, ROUND_HALF_UP, _EXACT))
