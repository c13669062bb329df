"""The console behind a proxy that ends TLS: signing in, forms, and the commands that it prints."""

import re
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
import trustme
from playwright.sync_api import expect

from stepwell import Client
from stepwell.local.processes import Supervisor
from stepwell_api.console.access import COOKIE
from stepwell_engine.errors import SetupError
from stepwell_engine.operations import tokens
from stepwell_engine.settings import read_flower_settings
from tests.support.console import Visit
from tests.support.stack import Stack


@contextmanager
def tls_proxy(url):
    """It passes bytes on unchanged, so no header tells the server of it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    upstream = ("127.0.0.1", int(url.rpartition(":")[2]))

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(upstream) as inner,
            ):
                while True:
                    for source in select.select([outer, inner], [], [])[0]:
                        if not (data := source.recv(65536)):
                            return
                        (inner if source is outer else outer).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"https://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def origins_in(page):
    commands = page.locator("pre.command").all_text_contents()
    return {re.search(r"https?://[^/]+", command)[0] for command in commands}


def test_commands_have_the_origin_that_the_browser_sees(guarded, open_page):
    url, database = guarded
    page = open_page(ignore_https_errors=True)
    with tls_proxy(url) as origin:
        page.goto(f"{origin}/api/docs")
        assert origins_in(page) == {origin}
        page.goto(origin)
        page.get_by_label("Token").fill(tokens.create_token(database, ["read"], label="r").token)
        page.keyboard.press("Enter")
        expect(page.locator("#welcome")).to_contain_text(f"STEPWELL_URL={origin} ")
        page.evaluate("document.addEventListener('refreshed', () => document.title = 'fresh')")
        expect(page).to_have_title("fresh")
        assert f"STEPWELL_URL={origin}\n" in page.locator("#welcome").text_content()


def test_an_operator_signs_in_and_gives_commands_through_the_proxy(guarded, open_page):
    url, database = guarded
    token = tokens.create_token(database, ["admin"], subject="operator").token
    page = open_page(ignore_https_errors=True)
    with Client(url, token=token) as client, tls_proxy(url) as origin:
        client.put_definition({"name": "proxied", "tasks": [{"id": "only", "switch": "end"}]})
        instance = client.start("proxied").id
        address = f"{origin}/console/instances/{instance}"
        page.goto(address)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page).to_have_url(address)
        (cookie,) = [it for it in page.context.cookies() if it["name"] == COOKIE]
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

        for width, command, status in [(1280, "Pause", "paused"), (390, "Resume", "running")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.get_by_role("button", name=command).click()
            expect(page.locator("main .badge").first).to_have_text(status)
            assert page.url.startswith(address)
            assert client.get_instance(instance).status == status

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.url.startswith(f"{origin}/console/sign-in")


def test_without_scripts_the_proxys_headers_give_the_origin(guarded):
    with Visit(guarded[0]) as visit:
        headers = {"Host": "stepwell.example", "X-Forwarded-Proto": "https"}
        page = visit.get("/api/docs", headers=headers).text
    assert set(re.findall(r"curl [^\n]*?(https?://[^/]+)", page)) == {"https://stepwell.example"}


def test_the_public_url_wins_over_the_browsers_origin(databases, page):
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        Supervisor() as supervisor,
    ):
        stack = Stack(supervisor, database_url=database_url, redis_url=redis_url)
        stack.start_api({"STEPWELL_PUBLIC_URL": "https://stepwell.example:8443/"})
        page.goto(f"{stack.url}/api/docs")
        assert origins_in(page) == {"https://stepwell.example:8443"}
        page.goto(stack.url)
        expect(page.locator("#welcome")).to_contain_text("URL=https://stepwell.example:8443 ")


@pytest.mark.parametrize(
    "url", ["a.example", "ftp://a.example", "https://a.example/api", "https://u:pw@a.example"]
)
def test_a_public_url_is_only_an_origin(url):
    with pytest.raises(SetupError, match="STEPWELL_PUBLIC_URL must be a URL like"):
        read_flower_settings({"STEPWELL_REDIS_URL": "redis://r", "STEPWELL_PUBLIC_URL": url})
