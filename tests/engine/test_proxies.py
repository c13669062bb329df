"""Which proxy a URL gets. Nothing here connects."""

import pytest

from stepwell_client.proxies import Proxy, check_proxies, proxy_for
from stepwell_engine.errors import SetupError
from tests.support.proxy import proxy_environ


@pytest.fixture
def environ(monkeypatch):
    for name in proxy_environ(""):
        monkeypatch.delenv(name, raising=False)
    return lambda **values: [monkeypatch.setenv(name, value) for name, value in values.items()]


def test_each_scheme_has_its_own_variable_and_lower_case_wins(environ):
    environ(HTTPS_PROXY="gate.test:3128")
    assert proxy_for("http://shop.test") is None
    assert proxy_for("https://shop.test") == Proxy("gate.test", 3128, None)
    environ(https_proxy="http://ann:p%40%C3%A9@[fd00::1]/")
    assert proxy_for("https://shop.test") == Proxy("fd00::1", 80, "ann:p@é".encode())
    assert "ann" not in repr(proxy_for("https://shop.test"))


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("a.test, shop.test", "api.shop.test", True),
        (".Shop.test", "shop.test", True),
        ("shop.test", "workshop.test", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("fd00::7", "[fd00::7]", True),
        ("*", "shop.test", True),
        *(("", host, True) for host in ("localhost", "a.localhost", "127.0.0.9", "[::1]")),
    ],
)
def test_no_proxy_and_loopback_are_reached_directly(environ, no_proxy, host, is_direct):
    environ(HTTP_PROXY="http://gate.test", NO_PROXY=no_proxy)
    assert (proxy_for(f"http://{host}:8448") is None) == is_direct


def test_a_proxy_on_loopback_serves_loopback_too(environ):
    environ(HTTP_PROXY="http://localhost:3128")
    assert proxy_for("http://127.0.0.1:8448") == Proxy("localhost", 3128, None)


@pytest.mark.parametrize(
    "value",
    ["https://a:canary@gate", "socks5://gate", "http://a:canary/x@gate", "http://a:1/canary@gate"],
)
def test_an_unusable_proxy_is_refused_without_being_quoted(environ, value):
    environ(HTTPS_PROXY=value)
    with pytest.raises(SetupError, match="HTTPS_PROXY must be a URL like") as caught:
        proxy_for("https://shop.test")
    assert "canary" not in str(caught.value)


@pytest.mark.parametrize("name", ["HTTP_PROXY", "HTTPS_PROXY"])
def test_the_check_refuses_an_unusable_proxy_unless_nothing_goes_through_it(environ, name):
    environ(**{name: "http://gate.test"}, ALL_PROXY="socks5://gate.test")
    check_proxies()
    environ(**{name: "socks5://gate.test"}, NO_PROXY="shop.test")
    with pytest.raises(SetupError, match=f"^{name} must be a URL like"):
        check_proxies()
    environ(NO_PROXY="*")
    check_proxies()
    assert proxy_for(f"{name.removesuffix('_PROXY').lower()}://bank.test") is None
