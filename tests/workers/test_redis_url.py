"""The Redis URL means the same to every client."""

from urllib.parse import quote

import pytest
import trustme

from stepwell.local.ports import reserve_port
from stepwell.local.processes import Supervisor
from stepwell_engine.errors import SetupError
from stepwell_workers.celery.app import celery_app
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.redis_check import check_redis
from stepwell_workers.shared.redis_url import parse_redis_url
from tests.support.redis_servers import ready_redis

ODD_PASSWORD = "a;b@c:d[e]+f&g=h,ž$!'"
RESERVED_PASSWORD = "/?#%41 ;"


@pytest.mark.parametrize(
    ("url", "place", "options"),
    [
        ("redis://", "redis://localhost:6379/0", {}),
        ("redis://h/2/", "redis://h:6379/2", {}),
        ("redis://h/0?db=3", "redis://h:6379/3", {}),
        ("redis://h/3?db=0&", "redis://h:6379/0", {}),
        ("redis://[::1]:1?socket_timeout=.5", "redis://[::1]:1/0", {"socket_timeout": 0.5}),
        ("redis://me:50%@h", "redis://h:6379/0", {"username": "me", "password": "50%"}),
        ("redis://h?password=a+%2541", "redis://h:6379/0", {"password": "a+%41"}),
        ("rediss://h?ssl_check_hostname=False", "rediss://h:6379/0", {"ssl_check_hostname": False}),
        ("unix://:p@/run/a%20b@2.sock?db=4", "unix:///run/a b@2.sock?db=4", {"password": "p"}),
        ("redis+sentinel://a,b:2/m", "redis+sentinel://a:26379,b:2/m/0", {}),
        ("rediss+sentinel://a/m/5?sentinel_password=s", "rediss+sentinel://a:26379/m/5", {}),
    ],
)
def test_a_url_is_read(url, place, options):
    parsed = parse_redis_url(url)
    assert (str(parsed), parsed.options) == (place, options)
    assert "password" not in repr(parsed)


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("redis://:hunter?2@h", "Percent-encode"),
        ("redis://hunter:2/2@h", "Percent-encode"),
        ("redis://:hunter%ff@h", "Percent-encode"),
        ("redis://:hunter\udcff@h", "Percent-encode"),
        ("unix://:x@/hunter@/run/redis.sock", "Percent-encode"),
        ("unix://run/hunter.sock", "three slashes"),
        ("redis://h?password=x&hunter", "only options are db, "),
        ("redis://h?ssl_cert_reqs=none", "With redis:// the only options"),
        ("unix:///s?socket_keepalive=1", "With unix:// the only options"),
        ("redis://h?db=hunter", "db must be a whole number"),
        ("redis://h?socket_timeout=0", "must be a number of seconds"),
        ("redis://h?socket_timeout=nan", "must be a number of seconds"),
        ("rediss://h?ssl_cert_reqs=CERT_NONE", "one of required, optional, none"),
        ("rediss://h?ssl_keyfile=k", "needs ssl_certfile"),
        ("unix:///a%00", "Percent-encode"),
        ("redis://h/hunter", "number of a database"),
        ("redis://h:65536", "host and port"),
        ("redis://a..b", "host and port"),
        ("redis://a;b", "host and port"),
        ("redis://a,b", "Only redis+sentinel://"),
        ("redis+sentinel://a,b", "Name the master"),
    ],
)
def test_a_url_that_cannot_work_is_refused_with_advice_and_is_not_quoted(url, advice):
    with pytest.raises(SetupError) as raised:
        parse_redis_url(url)
    assert advice in str(raised.value)
    assert "hunter" not in str(raised.value)


@pytest.fixture(scope="module")
def places():
    """The values for the URLs below, of one server that listens in all three ways."""
    with Supervisor() as supervisor:
        folder, authority, tls_port = supervisor.private_directory(), trustme.CA(), reserve_port()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        pem = folder / "own.pem"
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        server = ready_redis(
            supervisor,
            f"unixsocket {folder}/redis.sock",
            f"tls-port {tls_port}",
            f"tls-cert-file {pem}",
            f"tls-key-file {pem}",
            f"tls-ca-cert-file {folder}/ca.pem",
            password=ODD_PASSWORD,
        )
        rights = ["on", f">{RESERVED_PASSWORD}", "~*", "&*", "+@all"]
        server.client.execute_command("ACL", "SETUSER", "me", *rights)
        yield {
            "odd": f":{ODD_PASSWORD}@",
            "escaped": quote(RESERVED_PASSWORD, safe=""),
            "tcp": f"127.0.0.1:{server.port}",
            "tls": f"127.0.0.1:{tls_port}/3?ssl_certfile={pem}",
            "folder": folder,
        }


@pytest.mark.parametrize(
    "url",
    [
        "redis://{odd}{tcp}?db=3",
        "redis://me:{escaped}@{tcp}/3?socket_keepalive=true&health_check_interval=9&protocol=3",
        "redis://{tcp}/3?username=me&password={escaped}",
        "rediss://{odd}{tls}&ssl_ca_certs={folder}/ca.pem",
        "rediss://{odd}{tls}&ssl_cert_reqs=none",
        "unix://{odd}{folder}/redis.sock?db=3",
    ],
)
def test_the_check_celery_and_the_plain_client_all_reach_the_same_database(places, url):
    url = url.format(**places) + "&socket_timeout=5&client_name=ours"
    check_redis(url)
    with celery_app(url).connection_for_read() as connection:
        for client in (Broker(url, "test").client, connection.default_channel.client):
            seen = client.client_info()
            assert (seen["db"], seen["name"]) == (3, "ours")
            assert client.get_connection_kwargs()["socket_timeout"] == 5


def test_a_certificate_is_verified_unless_the_url_says_otherwise(places):
    url = "rediss://{odd}{tls}".format(**places)
    with pytest.raises(SetupError, match="certificate verify failed"):
        check_redis(url)
    with (
        celery_app(url).connection() as connection,
        pytest.raises(Exception, match="verify failed"),
    ):
        connection.connect()


def test_a_certificate_file_that_is_missing_is_named(places):
    with pytest.raises(SetupError, match="Cannot read the ssl_ca_certs"):
        check_redis("rediss://{odd}{tls}&ssl_ca_certs={folder}/none.pem".format(**places))
