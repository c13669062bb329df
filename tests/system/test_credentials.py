"""Unmarked credentials pass through a real worker and proxy, and are looked for everywhere."""

from base64 import b64encode
from contextlib import ExitStack, closing

from stepwell_schema.values import dumps, encode
from tests.support.api import Api
from tests.support.machine import document
from tests.support.oauth import OAuthServer
from tests.support.proxy import ENCODED_LOGIN, ForwardProxy, proxy_environ
from tests.workers.test_caller_rig import Server, reply
from tests.workers.test_caller_tls import identity, server_context

SECRET, PASSWORD, BEARER = "canary secret/é", "canary:password", "canary-bearer"
SHOP = identity("shop.test")

PROCESS = """
name: NAME
config_schema: {type: object, properties: {secret: {type: string}}, required: [secret]}
input_schema:
  properties:
    {url: {type: string}, password: {type: string}, bearer: {type: string},
     ca: {type: string}, cert: {type: string}, key: {type: string}}
  required: [url]
tasks:
  - id: pay
    only_once: true
    action:
      type: fetch
      url: "$: input.url"
      auth: {AUTH}
      tls: {ca: "$: input.ca", cert: "$: input.cert", key: "$: input.key"}
      result_schema: {}
    on_error: [{code: ["pre.%"], retry: {attempts: 1, delay: 10ms}}]
    switch: end
output: "$: outputs.pay"
"""
CLIENT = "token_url: 'TOKEN_URL', client_secret: '$: config.secret', client_id"
# Each process's `auth`, and the input that it needs.
AUTHS = {
    "oauth2": (f"oauth2: {{{CLIENT}: shop}}", {}),
    "unknown": (f"oauth2: {{{CLIENT}: nobody}}", {}),
    "basic": ("basic: {user: ida, password: \"$: input.password ?? ''\"}", {"password": PASSWORD}),
    "bearer": ("bearer: \"$: input.bearer ?? ''\"", {"bearer": BEARER}),
}


def test_credentials_reach_their_servers_and_are_seen_nowhere_else(stack):
    def echo(sock):
        """Repeat the request's headers, with the status that its path names."""
        seen = bank.received[-1]
        said = seen.headers | {"plain": plain}
        sock.sendall(reply(int(seen.target[1:]), encode(said), "Connection: close"))

    with ExitStack() as cleanup:
        proxy = cleanup.enter_context(closing(ForwardProxy()))
        oauth = cleanup.enter_context(closing(OAuthServer({"shop": SECRET})))
        bank = Server(echo, tls=server_context())
        cleanup.callback(bank.stop)
        stack.environ |= {"GENROC_GLOBAL_SECRET": SECRET, "STEPWELL_LOG_LEVEL": "debug"}
        worker = stack.start_worker(proxy_environ(proxy.url()), wait=False)
        stack.start_api()
        api, shown, codes = Api(stack), [], []
        for name, (auth, given) in AUTHS.items():
            text = PROCESS.replace("NAME", name).replace("AUTH", auth)
            api.ok("PUT", "/definitions", document(text.replace("TOKEN_URL", oauth.token_url)))
            plain = next(iter(given.values()), SECRET)
            for status in (200, 401):
                input = {"url": f"{bank.url}/{status}", "ca": SHOP.ca, "cert": SHOP.cert}
                start = {"process": name, "input": input | given | {"key": SHOP.key}}
                path = f"/instances/{api.ok('POST', '/instances', start)['id']}"
                instance = api.get(path, wait_ms=30_000)
                codes.append(instance.get("error_code"))
                shown += [instance, api.get(f"{path}/logs", limit=100), api.get(f"{path}/why")]
        shown += [api.get("/instances"), api.request("GET", "/metrics").text]

    assert codes == [None, "http.401", "pre.auth", "pre.auth", *[None, "http.401"] * 2]
    assert len(bank.received) == proxy.connections_to(bank.port) == 6
    headers = [seen.headers["authorization"] for seen in bank.received]
    [token] = oauth.issued
    basic = b64encode(f"ida:{PASSWORD}".encode()).decode()
    assert headers[::2] == [f"Bearer {token}", f"Basic {basic}", f"Bearer {BEARER}"]

    everything = dumps(shown) + stack.api.output() + worker.output()
    assert "x-stepwell-root-id" in everything
    assert "stepwell_" in shown[-1]
    client = oauth.calls("/token")[0].headers["Authorization"].split()[1]
    hidden = ["canary", token, basic, client, ENCODED_LOGIN, SHOP.key.splitlines()[1]]
    assert [text for text in hidden if text in everything] == []

    tables = api.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'stepwell'")
    stored = str([api.execute(f"SELECT * FROM stepwell.{name}") for (name,) in tables])
    assert ("x-stepwell-root-id" in stored, token in stored) == (True, False)
