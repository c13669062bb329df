"""Offline, a fetch needs no token and no real certificate."""

from datetime import timedelta

import pytest

from stepwell.testing import InvalidTest

OAUTH2 = "oauth2: {token_url: 'http://id.invalid', client_id: shop, client_secret: hunter22}"
PROCESS = """
tasks:
  - id: call
    action: {type: fetch, url: "https://shop.invalid", auth: {AUTH}, tls: {cert: CERT, key: KEY}}
    timeout: 10s
    switch: end
"""


def test_a_test_sees_the_header_unless_it_takes_a_token(load):
    for auth, header in [("bearer: abc", "Bearer abc"), (OAUTH2, None)]:
        result = load(PROCESS.replace("AUTH", auth)).run("p", outcomes={"call": [{}]})
        [request] = result.requests["call"]
        assert (result.status, request.headers.get("authorization")) == ("completed", header)


@pytest.mark.parametrize(("after", "elapsed_s"), [("2s", 2), ("1m", 10)])
def test_pre_auth_comes_within_the_timeout(load, after, elapsed_s):
    outcomes = {"call": [{"error": "pre.auth", "after": after}]}
    result = load(PROCESS.replace("AUTH", OAUTH2)).run("p", outcomes=outcomes)
    assert (result.error_code, result.elapsed) == ("pre.auth", timedelta(seconds=elapsed_s))


def test_pre_auth_is_refused_for_a_task_that_asks_for_no_token(load):
    processes = load(PROCESS.replace("AUTH", "bearer: abc"))
    with pytest.raises(InvalidTest, match="only to a fetch whose `auth` is `oauth2`"):
        processes.run("p", outcomes={"call": [{"error": "pre.auth"}]})
