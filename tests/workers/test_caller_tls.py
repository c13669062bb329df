"""Private authorities and client certificates, against servers that demand one."""

import ssl
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from stepwell_engine.machine.http import Tls, TokenRequest
from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.tls import build_context
from tests.workers.test_caller_rig import PatchedCaller, Server, redirect, reply

AUTHORITY, STRANGER = trustme.CA(), trustme.CA()
TRUSTING = Tls(ca=AUTHORITY.cert_pem.bytes().decode())
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


def identity(name, authority=AUTHORITY, **options):
    issued = authority.issue_cert(name, **options)
    cert = b"".join(pem.bytes() for pem in issued.cert_chain_pems).decode()
    return replace(TRUSTING, cert=cert, key=issued.private_key_pem.bytes().decode())


def server_context(*, version=ssl.TLSVersion.TLSv1_3, verify=ssl.CERT_REQUIRED, issuer=AUTHORITY):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    AUTHORITY.configure_trust(context)
    context.verify_mode, context.maximum_version = verify, version
    return context


def tell_name(sock):
    """Answer with the name in the client's certificate, and keep the connection."""
    cert = sock.getpeercert()
    sock.sendall(reply(200, cert["subjectAltName"][0][1].encode() if cert else b"nobody"))
    return True


@pytest.fixture(scope="module")
def caller():
    with STRANGER.cert_pem.tempfile() as trusted:
        patched = PatchedCaller(SSL_CERT_FILE=trusted)
        yield patched
        patched.stop()


@pytest.fixture
def serve():
    servers = []

    def start(*answers, **options):
        servers.append(Server(*answers or [tell_name], tls=server_context(**options)))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_client_certificate_is_presented_with_its_chain(caller, serve, version):
    tls = identity("shop.test", AUTHORITY.create_child_ca())
    assert caller.call(serve(version=version).url, tls=tls).body == b"shop.test"


def test_one_text_with_an_rsa_key_and_its_certificate_serves_as_both(caller, serve):
    tls = identity("shop.test", key_type=trustme.KeyType.RSA)
    both = (tls.cert + tls.key).replace("\n", "\r\n")
    assert caller.call(serve().url, tls=replace(tls, cert=both, key=both)).body == b"shop.test"


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("body_bytes", [10, 3_000_000])
@pytest.mark.parametrize(
    "tls",
    [
        TRUSTING,
        identity("shop.test", STRANGER),
        identity("shop.test", not_after=datetime(2001, 1, 1, tzinfo=UTC)),
    ],
    ids=["none", "unknown", "expired"],
)
def test_a_refused_client_certificate_is_a_pre_error(caller, serve, version, tls, body_bytes):
    server = serve(version=version)
    outcome = caller.call(server.url, tls=tls, body=b"x" * body_bytes, only_once=True)
    assert (outcome.code, server.received, len(server.accepted)) == ("pre.error", [], 1)
    assert "the server sent the alert" in outcome.message


def test_a_server_that_hangs_up_on_a_request_may_have_acted(caller, serve):
    server = serve(lambda sock: None)
    outcome = caller.call(server.url, tls=identity("shop.test"), only_once=True)
    assert (outcome.code, len(server.received)) == ("http.disconnected", 1)


def test_a_refusal_after_a_redirect_is_no_pre_error(caller, serve):
    server = serve(redirect(303, serve().url))
    outcome = caller.call(server.url, tls=identity("shop.test"), only_once=True)
    assert (outcome.code, outcome.acted_on) == ("http.disconnected", True)


def test_a_private_authority_replaces_those_of_the_system(caller, serve):
    private, public = (serve(verify=ssl.CERT_NONE, issuer=one) for one in (AUTHORITY, STRANGER))
    assert caller.call(private.url, tls=TRUSTING).status == caller.call(public.url).status == 200
    for outcome in (caller.call(private.url), caller.call(public.url, tls=TRUSTING)):
        assert outcome.code == "pre.error"
        assert "the TLS certificate was refused" in outcome.message


def test_an_intermediate_authority_in_a_commented_bundle_is_enough(caller, serve):
    child = AUTHORITY.create_child_ca()
    bundle = f"# Főtanúsítvány\n{child.cert_pem.bytes().decode()}"
    assert caller.call(serve(verify=ssl.CERT_NONE, issuer=child).url, tls=Tls(bundle)).status == 200


def test_a_kept_connection_serves_only_the_same_certificate(caller, serve):
    server, shop, depot = serve(verify=ssl.CERT_OPTIONAL), identity("a.test"), identity("b.test")
    names = [caller.call(server.url, tls=tls).body for tls in (shop, depot, TRUSTING, shop)]
    assert names == [b"a.test", b"b.test", b"nobody", b"a.test"]


def test_the_certificate_follows_a_redirect_only_within_the_origin(caller, serve):
    tls, home = identity("shop.test"), serve(verify=ssl.CERT_OPTIONAL)
    other, back = (
        serve(verify=ssl.CERT_OPTIONAL),
        serve(redirect(302, home.url), verify=ssl.CERT_NONE),
    )
    for location, name in [("/in", b"shop.test"), (other.url, b"nobody"), (back.url, b"nobody")]:
        home.answers = [redirect(302, location), tell_name]
        assert caller.call(home.url, method="GET", tls=tls).body == name


def test_the_token_request_uses_the_same_certificates(caller, serve):
    server = serve(reply(200, b'{"access_token": "t"}'))
    oauth2 = TokenRequest(f"{server.url}/token", "Basic YTpi", b"")
    assert caller.call(server.url, oauth2=oauth2, tls=TRUSTING).code == "pre.auth"
    assert caller.call(server.url, oauth2=oauth2, tls=identity("shop.test")).status == 200
    assert [seen.target for seen in server.received] == ["/token", "/"]


def test_text_that_is_no_certificate_is_a_pre_error_before_any_connection(caller, serve):
    server = serve()
    assert (caller.call(server.url, tls=Tls("canary")).code, server.accepted) == ("pre.error", [])


def encrypted(key):
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    locked = serialization.BestAvailableEncryption(b"passphrase")
    loaded = serialization.load_pem_private_key(key.encode(), None)
    return loaded.private_bytes(*formats, locked).decode()


SHOP = identity("shop.test")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ca": ""}, "`tls.ca` must be the PEM text"),
        ({"ca": "x" * 600_000}, "`tls.ca` is over 512 KiB"),
        ({"cert": "canary"}, "as PEM text"),
        ({"key": SHOP.key.replace("\n", "\\n")}, "with real line breaks"),
        ({"key": "x" * 40_000}, "`tls.key` is over 32 KiB"),
        ({"key": identity("other.test").key}, "and its own key"),
        ({"key": encrypted(SHOP.key)}, "without a passphrase"),
    ],
    ids=range(7),
)
def test_faulty_pem_text_is_refused_with_its_cause(change, words):
    with pytest.raises(CallError, match=words):
        build_context(replace(SHOP, **change))


def test_the_checks_do_not_come_from_the_python_version():
    for context in map(build_context, (Tls(), SHOP)):
        assert context.verify_flags == ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
        assert (context.verify_mode, context.check_hostname) == (ssl.CERT_REQUIRED, True)
        assert context.minimum_version == ssl.TLSVersion.TLSv1_2
