"""The holder of a token, who calls an app's API and console without a server."""

import re
from copy import copy

from stepwell_engine.operations import tokens
from stepwell_workers.shared.broker import Broker

NO_REDIS = Broker("unix:///dev/null/redis", "test")
_FLAG = {"name": "map", "input": {"mappings": [{"path": "data.flag", "logic": True}]}}
RULESET = {
    "name": "r",
    "rules": [{"id": "r", "name": "r", "tasks": [{"id": "t", "name": "t", "function": _FLAG}]}],
}


class Caller:
    def __init__(self, app, database, perms, **fields):
        self.token = tokens.create_token(database, perms, **fields).token
        self.browser = app.test_client()
        self._csrf = None

    def posing_with(self, token):
        """Return another caller, who offers this text as a token."""
        other = copy(self)
        other.token, other.browser, other._csrf = (
            token,
            self.browser.application.test_client(),
            None,
        )
        return other

    def sign_in(self):
        self._read_csrf()
        self.browser.post("/console/sign-in", data={"csrf": self._csrf, "token": self.token})
        self._read_csrf()

    def send(self, method, path, body=None):
        """Send JSON to a route, or a form to a page."""
        if not (path == "/" or path.startswith("/console/")):
            headers = {"Authorization": f"Bearer {self.token}"}
            return self.browser.open(path, method=method, json=body, headers=headers)
        if self._csrf is None:
            self.sign_in()
        form = {"csrf": self._csrf, **(body or {})} if method == "POST" else None
        return self.browser.open(path, method=method, data=form)

    def ok(self, method, path, body=None):
        reply = self.send(method, path, body)
        assert reply.status_code == 200, reply.text
        return reply.json

    def _read_csrf(self):
        page = self.browser.get("/console/sign-in").text
        self._csrf = re.search(r'name="csrf" value="(\w+)"', page)[1]
