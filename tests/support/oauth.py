"""An OAuth server on loopback, built on oauthlib, with an API that wants its tokens."""

from base64 import b64decode
from types import SimpleNamespace
from urllib.parse import unquote_plus

from oauthlib.oauth2 import BackendApplicationServer, RequestValidator

from tests.support.remote import Remote, Reply


class OAuthServer(Remote):
    """`/token` issues tokens. Any other path gives its script to a valid token, and else a 401."""

    def __init__(self, clients):
        """`clients` holds each client's secret, by its id."""
        super().__init__()
        self.token_url = self.url("/token")
        self.lifetime_s = 3600
        self._validator = _Validator(clients)
        self._oauth = BackendApplicationServer(
            self._validator, token_expires_in=lambda _: self.lifetime_s
        )

    @property
    def issued(self):
        return self._validator.issued

    def revoke_all(self):
        self._validator.revoked.update(self.issued)

    def answer(self, call):
        scripted = super().answer(call)
        request = self.url(call.path), call.method, call.text, dict(call.headers)
        if call.path == "/token":
            headers, body, status = self._oauth.create_token_response(*request)
            return Reply(status=status, headers=headers, body=body)
        is_valid, _ = self._oauth.verify_request(*request)
        return scripted if is_valid else Reply(status=401)


class _Validator(RequestValidator):
    def __init__(self, clients):
        self._clients = clients
        self.issued = []
        self.revoked = set()

    def authenticate_client(self, request):
        login = b64decode(request.headers["Authorization"].removeprefix("Basic ")).decode()
        client_id, secret = map(unquote_plus, login.split(":"))
        request.client = SimpleNamespace(client_id=client_id)
        return self._clients.get(client_id) == secret

    def validate_grant_type(self, client_id, grant_type, client, request):
        return grant_type == "client_credentials"

    def get_default_scopes(self, client_id, request):
        return ["read"]

    def validate_scopes(self, client_id, scopes, client, request):
        return set(scopes) <= {"read", "write"}

    def save_bearer_token(self, token, request):
        self.issued.append(token["access_token"])

    def validate_bearer_token(self, token, scopes, request):
        return token in self.issued and token not in self.revoked
