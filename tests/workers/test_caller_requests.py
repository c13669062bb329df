"""What goes on the wire, and what a redirect changes. No sockets."""

import pytest

from stepwell_workers.caller.errors import CallError
from stepwell_workers.caller.hop import first_hop, next_hop
from stepwell_workers.caller.url import Origin, read_url
from tests.workers.test_caller_rig import request


@pytest.mark.parametrize(
    ("rest", "target"),
    [
        ("", "/"),
        ("?a=1", "/?a=1"),
        ("/a b/žluť?q=é z", "/a%20b/%C5%BElu%C5%A5?q=%C3%A9%20z"),
        ("/a%2fb%7E?sig=%2b%2B", "/a%2fb%7E?sig=%2b%2B"),
        ("/100%/%20?off=5%&x=%20", "/100%/%20?off=5%&x=%20"),
        ('/{"a"}?ids[]={1}|<2>', "/%7B%22a%22%7D?ids[]={1}|%3C2%3E"),
        ("//a;b=1/@c:d?", "//a;b=1/@c:d?"),
        ("/a?b#fragment?c", "/a?b"),
        ("/a  ", "/a"),
    ],
)
def test_a_target_is_encoded_once(rest, target):
    assert read_url(f"http://shop.test{rest}").target == target


@pytest.mark.parametrize(
    ("url", "origin", "authority"),
    [
        ("HTTP://Shop.Test", Origin(False, "shop.test", 80), "shop.test"),
        ("https://shop.test:443", Origin(True, "shop.test", 443), "shop.test"),
        ("https://my_shop:80/a@b", Origin(True, "my_shop", 80), "my_shop:80"),
        ("http://u:p@ss@[::1]:81", Origin(False, "::1", 81), "[::1]:81"),
        ("http://faß.test", Origin(False, "xn--fa-hia.test", 80), "xn--fa-hia.test"),
    ],
)
def test_the_origin_is_normalised(url, origin, authority):
    assert read_url(url).origin == origin
    assert origin.authority == authority


@pytest.mark.parametrize(
    "url",
    [
        *("", "/path", "shop.test", "ftp://shop.test", "http:/shop.test", "http://", "http://:80"),
        *("http://a b/", "http://a:0", "http://a:65536", "http://a:x", "http://[::1", "http://u@"),
        *("http://a\\@b/", "http://" + "a" * 300),
        *(f"http://shop.test/{bad}" for bad in "\0\t\r\n\x7f\x85\ud800"),
    ],
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(CallError, match="URL"):
        read_url(url)


@pytest.mark.parametrize("method", ["", "GET /", "PÓST", "GET\n", "CONNECT"])
def test_a_bad_method_is_refused(method):
    with pytest.raises(CallError, match="method"):
        first_hop(request("http://shop.test", method=method))


@pytest.mark.parametrize(
    "headers",
    [
        *({name: "1"} for name in ("", "A B", "A:", "Ž", "A\n")),
        *({name: "1"} for name in ("HOST", "Content-Length", "transfer-encoding", "Upgrade")),
        *({"A": value} for value in ("a\nb", "a\r\n b", "a\n", "\0", "\x7f", "\ud800")),
    ],
)
def test_a_bad_header_is_refused(headers):
    with pytest.raises(CallError, match="header"):
        first_hop(request("http://shop.test", headers=headers))


def test_headers_are_trimmed_utf8_and_replace_the_defaults():
    headers = {"user-AGENT": "till", "X-Name": " Žofie\tK ", "X-Empty": ""}
    assert (
        first_hop(request("http://shop.test/a", headers=headers, body=b"hi")).encode()
        == (
            "POST /a HTTP/1.1\r\nHost: shop.test\r\nuser-AGENT: till\r\nAccept: */*\r\n"
            "Accept-Encoding: gzip\r\nX-Name: Žofie\tK\r\nX-Empty: \r\nContent-Length: 2\r\n\r\nhi"
        ).encode()
    )


@pytest.mark.parametrize(("method", "stated"), [("POST", True), ("PUT", True), ("GET", False)])
def test_an_absent_body_has_a_length_only_where_one_is_expected(method, stated):
    message = first_hop(request("http://shop.test", method=method)).encode()
    assert (b"Content-Length: 0" in message) == stated


def test_userinfo_gives_basic_auth_unless_there_is_a_header():
    url = "http://ann:p%40ss@shop.test"
    assert b"Authorization: Basic YW5uOnBAc3M=\r\n" in first_hop(request(url)).encode()
    message = first_hop(request(url, headers={"AUTHORIZATION": "Bearer t"})).encode()
    assert b"Bearer t" in message
    assert b"Basic" not in message


@pytest.mark.parametrize(
    ("url", "location", "kept"),
    [
        ("http://a.test/", "/next", True),
        ("http://a.test/", "http://A.test:80/next", True),
        ("http://a.test/", "https://a.test/", True),
        ("https://a.test/", "http://a.test/", False),
        ("http://a.test/", "http://a.test:81/", False),
        ("http://a.test/", "//b.test/", False),
        ("http://a.test/", "https://sub.a.test/", False),
    ],
)
def test_credentials_stay_with_their_host(url, location, kept):
    hop = first_hop(request(url.replace("//", "//u:p@"), headers={"Cookie": "c", "X-Key": "k"}))
    lines = next_hop(hop, status=307, location=location).header_lines
    assert ("authorization" in lines, "cookie" in lines, "x-key" in lines) == (kept, kept, True)


@pytest.mark.parametrize(
    ("location", "target"),
    [("c", "/a/c"), ("../c d", "/c%20d"), ("?y=%2f", "/a/b?y=%2f"), ("/c#top", "/c")],
)
def test_a_location_is_relative_to_the_request(location, target):
    hop = first_hop(request("http://shop.test/a/b?x=1"))
    assert next_hop(hop, status=302, location=location).url.target == target
