"""Holding a form that was sent without a sign-in, until its sender has signed in.

The sign-in page holds the fields as hidden inputs, so nothing is stored, and nothing goes into an
address or a cookie. Signing in sends them on to the form's own address, which draws them again.
"""

from flask import render_template, request

_SIGN_IN_FIELDS = ("csrf", "token", "holds_form")
_WITHHELD = "withheld"
"""Stands for a password, so that the form can ask for it once more."""


def sign_in_page(back: str, *, holds_form: bool, refusal: str = "") -> str:
    """`back` is where signing in leads. With `holds_form`, this request's fields go there too."""
    held = _held_fields() if holds_form else None
    return render_template("sign_in.html", back=back, held=held, refusal=refusal)


def _held_fields() -> list[tuple[str, str]]:
    passwords = set(request.form.getlist("password_field"))
    return [
        (name, _WITHHELD if text and name in passwords else text)
        for name, text in request.form.items(multi=True)
        if name not in _SIGN_IN_FIELDS
    ]
