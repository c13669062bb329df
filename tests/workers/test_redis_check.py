"""The start check refuses a Redis on which nothing would run, and says why."""

import pytest

from stepwell.local.ports import reserve_port
from stepwell.local.processes import Supervisor
from stepwell_engine.errors import SetupError
from stepwell_workers.shared.redis_check import RIGHTS, RedisUnreachable, check_redis
from tests.support.redis_servers import ready_redis

NEEDED = RIGHTS.format(db=3).split()


@pytest.fixture(scope="module")
def supervisor():
    with Supervisor() as supervisor:
        yield supervisor


@pytest.fixture(scope="module")
def server(supervisor):
    return ready_redis(supervisor)


def refusal(url, kind=SetupError):
    with pytest.raises(SetupError) as raised:
        check_redis(url)
    assert raised.type is kind
    assert "hunter" not in str(raised.value)
    return str(raised.value)


def user_with(server, rights):
    rules = ["reset", "resetchannels", "on", ">hunter2", *rights]
    server.client.execute_command("ACL", "SETUSER", "me", *rules)
    return server.url.replace("//", "//me:hunter2@") + "?db=3"


def test_the_listed_rights_pass_and_the_check_leaves_nothing_behind(server):
    before = server.client.info("keyspace")
    check_redis(user_with(server, NEEDED))
    assert server.client.info("keyspace") == before


def test_each_missing_right_is_refused_with_the_list(server):
    for right in NEEDED:
        message = refusal(user_with(server, [other for other in NEEDED if other != right]))
        assert message.endswith(" ".join(NEEDED))
        assert right[1:].strip("*") in message.lower().partition("give the")[0], right
    assert server.client.info("keyspace") == {}


@pytest.mark.parametrize("database", [0, 3])
def test_a_cluster_is_refused(supervisor, database):
    node = ready_redis(supervisor, "cluster-enabled yes", f"cluster-port {reserve_port()}")
    assert "leads to a Redis Cluster" in refusal(f"{node.url}?db={database}")


def test_a_command_that_was_removed_is_named(supervisor):
    assert "refused `BRPOP " in refusal(ready_redis(supervisor, 'rename-command BRPOP ""').url)


def test_a_replica_is_refused_as_an_outage_is(supervisor):
    replica = ready_redis(supervisor, f"replicaof 127.0.0.1 {reserve_port()}")
    assert "read-only replica" in refusal(replica.url, RedisUnreachable)


def test_writes_that_are_refused_for_now_count_as_an_outage(supervisor):
    lonely = ready_redis(supervisor, "min-replicas-to-write 1")
    assert "NOREPLICAS" in refusal(lonely.url, RedisUnreachable)


def test_a_full_redis_passes(supervisor):
    check_redis(ready_redis(supervisor, "maxmemory 1").url)


def test_mistakes_with_sentinels_are_told_apart(supervisor, server):
    watch = f"sentinel monitor steps 127.0.0.1 {server.port} 1"
    sentinel = ready_redis(supervisor, watch, password="hunter2", sentinel=True)
    address, login = f"127.0.0.1:{sentinel.port}", "?sentinel_password=hunter2"

    check_redis(f"redis+sentinel://{address}/steps/1{login}")
    assert "sentinel_password" in refusal(f"redis+sentinel://{address}/steps")
    assert "sentinel_password" in refusal(f"redis+sentinel://{address}/steps{login}3")
    assert "no master called 'other'" in refusal(f"redis+sentinel://{address}/other{login}")
    assert "Check the port" in refusal(f"redis+sentinel://127.0.0.1:{server.port}/steps")
    assert "leads to a Sentinel" in refusal(f"redis://:hunter2@{address}")
    down = f"redis+sentinel://127.0.0.1:{reserve_port()}/steps{login}"
    assert "no Sentinel answers" in refusal(down, RedisUnreachable)
