"""The console as a browser without scripts sees it."""

import re

import requests

NASTY = "<script>alert(1)</script>\"'><img src=x onerror=alert(2)>&amp;"
"""Fit for a name or a label. Wherever it is shown, it must be shown whole, as text."""
ESCAPES = "\x1b[31m\x1b]0;title\x07"


class Visit(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.trust_env = False
        self._url = url

    def request(self, method, path, **options):
        return super().request(method, self._url + path, timeout=30, **options)

    def page(self, path, **query):
        response = self.get(path, params=query)
        assert response.status_code == 200, response.text
        return response.text

    def submit(self, path, fields=None, *, form):
        """Post to `path` as the page at `form` would, and follow the redirect."""
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get(form).text)[1]
        return self.post(path, data={"csrf": csrf, **(fields or {})})

    def sign_in(self, token):
        return self.submit("/console/sign-in", {"token": token}, form="/console/sign-in")
