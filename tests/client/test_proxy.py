"""The client and the command line, through a real proxy."""

import socket
import ssl
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import trustme

import stepwell
from tests.support.proxy import ForwardProxy, proxy_environ
from tests.support.raw_server import Server, reply
from tests.support.remote import Reply


@pytest.fixture
def proxy():
    with closing(ForwardProxy()) as proxy:
        yield proxy


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.fixture
def use(monkeypatch):
    def use(url, **options):
        for name, value in proxy_environ(url, **options).items():
            monkeypatch.setenv(name, value)

    return use


@pytest.fixture
def secure(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    server = Server(reply(200, b"{}"), tls=context)
    yield server
    server.stop()


@pytest.mark.parametrize(("no_proxy", "connections"), [("", 1), ("127.0.0.1", 0)])
def test_the_command_line_uses_the_proxy_unless_told_not_to(
    proxy, use, remote, no_proxy, connections
):
    # Imported here, since the other tests also run where only the client is installed.
    from click.testing import CliRunner

    from stepwell.cli import main

    use(proxy.url(), no_proxy=no_proxy)
    remote.script("/api/instances", Reply(json={"items": [], "page": {}}))
    result = CliRunner().invoke(main, ["instances", "--url", remote.url()])
    assert result.exit_code == 0, result.output
    assert proxy.connections_to(urlsplit(remote.url()).port) == connections


def test_https_goes_through_a_tunnel_and_a_lost_reply_is_still_in_doubt(
    proxy, use, secure, connect
):
    use(proxy.url())
    with connect(secure.url) as client:
        client.health()
        assert proxy.connections_to(secure.port) == 1
        secure.answers = [lambda sock: None]
        with pytest.raises(stepwell.NoReply, match="may have taken effect"):
            client.start("pay")
    assert [seen.method for seen in secure.received] == ["GET", "POST"]
    assert "proxy-authorization" not in secure.received[0].headers


def test_a_proxy_that_refuses_or_is_down_has_sent_nothing(proxy, use, secure, closed_port, connect):
    down = f"http://ann:canary@127.0.0.1:{closed_port}"
    for url, words in [(proxy.url("canary"), "407"), (down, "refused")]:
        use(url)
        with connect(secure.url) as client, pytest.raises(stepwell.Unreachable) as caught:
            client.start("pay")
        assert "through the proxy 127.0.0.1:" in str(caught.value)
        assert words in str(caught.value)
        assert "canary" not in f"{caught.value} {caught.value.__cause__}"
    assert secure.accepted == []


def test_a_forwarding_proxy_that_wants_a_login_is_named_as_the_cause(proxy, use, remote, connect):
    use(proxy.url("wrong"))
    with connect(remote.url()) as client, pytest.raises(stepwell.BadReply, match="HTTP_PROXY"):
        client.health()


def test_an_unusable_proxy_is_refused_at_once(use, connect):
    use("socks5://127.0.0.1:1080")
    with pytest.raises(stepwell.Invalid, match="HTTP_PROXY must be a URL like"):
        connect("http://127.0.0.1:8448")
