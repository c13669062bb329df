"""Leading an address that is nearly a page's to that page."""

from urllib.parse import quote

from flask import current_app, redirect, request
from werkzeug import Response

from stepwell_api.console.pages import PREFIX

_MEANT = {PREFIX: "/", f"{PREFIX}/overview": "/", f"{PREFIX}/login": f"{PREFIX}/sign-in"}


def redirect_near_miss() -> Response | None:
    if request.endpoint is not None or request.method not in ("GET", "HEAD"):
        return None
    trimmed = request.path.rstrip("/")
    meant = _MEANT.get(trimmed, trimmed)
    if meant == request.path or not current_app.url_map.bind("").test(meant, "GET"):
        return None
    query = quote(request.query_string, safe="%&=+:,")
    return redirect(quote(meant) + (query and f"?{query}"))
