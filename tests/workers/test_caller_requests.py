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


def follow(url, status, location, *, method="GET"):
    headers = {"Cookie": "c", "X-Key": "k", "Accept": "a/b", "Content-Type": "c/d"}
    body = None if method in ("GET", "HEAD") else b"pay"
    sent = request(url.replace("//", "//u:p@"), method=method, headers=headers, body=body)
    return next_hop(first_hop(sent), status=status, headers={"location": location})


WITHIN = ["/next", "http://A.test:80/next", "https://a.test/", "https://a.test:8443/"]
ELSEWHERE = ["http://a.test:81/", "//b.test/", "https://sub.a.test/"]


@pytest.mark.parametrize("location", WITHIN + ELSEWHERE)
@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_read_is_followed_and_its_headers_stay_within_the_origin(status, location):
    hop = follow("http://a.test/", status, location, method="HEAD")
    assert hop.method == "HEAD"
    if location in WITHIN:
        assert {"authorization", "cookie", "x-key"} <= hop.header_lines.keys()
    else:
        assert hop.header_lines == first_hop(request("http://b.test")).header_lines


@pytest.mark.parametrize("location", WITHIN + ELSEWHERE)
@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_a_write_is_repeated_only_within_the_origin_and_never_dropped(method, location):
    hops = {s: follow("http://a.test/", s, location, method=method) for s in range(300, 309)}
    followed = {status: (hop.method, hop.body) for status, hop in hops.items() if hop}
    repeated = dict.fromkeys([307, 308], (method, b"pay")) if location in WITHIN else {}
    assert followed == {303: ("GET", None), **repeated}
    assert ("x-key" in hops[303].header_lines) == (location in WITHIN)
    assert "content-type" not in hops[303].header_lines


def test_another_https_port_is_another_origin():
    assert "x-key" not in follow("https://a.test/", 302, "https://a.test:8443/").header_lines


def test_headers_do_not_come_back_with_the_origin():
    away = follow("http://a.test/", 302, "http://b.test/")
    back = next_hop(away, status=302, headers={"location": "http://a.test/"})
    assert "x-key" not in back.header_lines


@pytest.mark.parametrize("location", ["http://a.test/", "ftp://a.test/", "http://[", ""])
@pytest.mark.parametrize("status", [302, 303, 307])
def test_nothing_is_followed_out_of_https(status, location):
    assert follow("https://a.test/", status, location) is None


@pytest.mark.parametrize(
    ("location", "target"),
    [("c", "/a/c"), ("../c d", "/c%20d"), ("?y=%2f", "/a/b?y=%2f"), ("/c#top", "/c")],
)
def test_a_location_is_relative_to_the_request(location, target):
    assert follow("http://shop.test/a/b?x=1", 302, location).url.target == target
