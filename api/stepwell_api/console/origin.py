"""The server's address, as the commands on a page give it."""

from typing import NamedTuple

from flask import request

from stepwell_api.services import services


class Origin(NamedTuple):
    url: str
    is_guess: bool
    """If so, the page's script puts the browser's own origin in its place."""


def server_origin() -> Origin:
    if url := services().public_url:
        return Origin(url, is_guess=False)
    # Anyone may send the header, but it can only turn their own page's commands to TLS.
    is_tls = request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
    return Origin(f"{'https' if is_tls else request.scheme}://{request.host}", is_guess=True)
