import pytest

from tests.support.registry import calling, plain


@pytest.fixture
def apply(api, name):
    """Applies to a channel that is called like the test's own process."""
    return lambda *definitions: api.ok(
        "PUT", "/definitions/batch", {"definitions": definitions, "channel": name}
    )


def status(api, channel):
    return api.ok("POST", "/channels/status", {"channel": channel})


def test_a_pointer_is_set_moved_listed_and_deleted(api, name):
    for _ in range(2):
        api.ok("PUT", "/definitions", plain(name))
    for channel, version in (("z", 2), ("a", 2), ("a", 1)):
        pointer = {"name": name, "channel": channel, "version": version}
        assert api.ok("PUT", "/channels", pointer) == pointer

    first = api.get("/channels", name=name, limit=2)
    assert first["items"] == [{"channel": "a", "version": 1}, {"channel": "latest", "version": 2}]
    rest = api.get("/channels", name=name, after=first["page"]["after"])
    assert rest["items"] == [{"channel": "z", "version": 2}]
    assert api.ok("POST", "/instances", {"process": name, "channel": "a"})["version"] == 1

    for _ in range(2):
        assert api.ok("DELETE", "/channels", {"name": name, "channel": "a"}) == {"deleted": True}
    assert api.refusal("POST", "/instances", {"process": name, "channel": "a"})[0] == 404


def test_without_latest_the_highest_version_runs(api, name):
    for _ in range(2):
        api.ok("PUT", "/definitions", plain(name))
    api.ok("PUT", "/channels", {"name": name, "channel": "latest", "version": 1})
    assert api.ok("POST", "/instances", {"process": name})["version"] == 1
    api.ok("DELETE", "/channels", {"name": name, "channel": "latest"})
    assert api.ok("POST", "/instances", {"process": name})["version"] == 2


@pytest.mark.parametrize(
    ("method", "path", "body", "code", "said"),
    [
        ("PUT", "", {"name": "none", "channel": "c", "version": 1}, 404, "none"),
        ("PUT", "", {"name": "p", "channel": "c"}, 400, "version"),
        ("PUT", "", {"name": "p", "channel": "c", "version": None}, 400, "version"),
        ("PUT", "", {"name": "p", "channel": "c", "version": 0}, 400, "version"),
        ("PUT", "", {"name": "p", "channel": "c", "version": "1"}, 400, "version"),
        ("DELETE", "", {"name": "p", "channel": ""}, 400, "channel"),
        ("GET", "", None, 400, "name"),
        ("POST", "/promote", {"to": "c"}, 400, "from"),
        ("POST", "/promote", {"from": "c", "to": "c"}, 400, "same"),
        ("POST", "/status", {"channel": "\x00"}, 400, "channel"),
    ],
)
def test_a_bad_request_is_refused(api, method, path, body, code, said):
    refusal = api.refusal(method, f"/channels{path}", body)
    assert refusal[0] == code
    assert said in refusal[2]


def test_promoting_a_process_follows_its_children_as_far_as_the_channel_has_them(api, name, apply):
    top, mid, leaf, off, below, aside = (f"{name}-{part}" for part in "tmlobs")
    apply(
        calling(top, mid, off, top),
        calling(mid, leaf),
        calling(off, below),
        *map(plain, (leaf, below, aside)),
    )
    api.ok("DELETE", "/channels", {"name": off, "channel": name})
    target = f"{name}-to"

    def promote(**only):
        reply = api.ok("POST", "/channels/promote", {"from": name, "to": target} | only)
        return [item["name"] for item in reply["promoted"]]

    assert promote(process=off) == []
    assert promote(process=top) == [leaf, mid, top]
    apply(plain(leaf, output=2))
    api.ok("DELETE", "/channels", {"name": top, "channel": name})
    assert promote() == [below, leaf, mid, aside]
    versions = {item["name"]: item["version"] for item in status(api, target)}
    assert versions == {below: 1, leaf: 2, mid: 1, aside: 1, top: 1}


def test_status_names_each_child_that_a_batch_fixed_below_the_channel(api, name, apply):
    leaf, pinned, put, wide = (f"{name}-{part}" for part in ("leaf", "pinned", "put", "wide"))
    fan = {"type": "child_map", "children": {"a": {"name": leaf}, "b": {"name": leaf}}}
    apply(plain(leaf))
    apply(
        calling(pinned, leaf, (leaf, 1), pinned),
        plain(wide, tasks=[{"id": "fan", "action": fan, "switch": "end"}]),
    )
    api.ok("PUT", "/definitions", calling(put, (leaf, 1)))
    api.ok("PUT", "/channels", {"name": put, "channel": name, "version": 1})
    assert [item for item in status(api, name) if "stale_refs" in item] == []

    apply(plain(leaf, output=2))
    lag = {"child_name": leaf, "baked_version": 1, "channel_version": 2}
    both = [{"task_id": task} | lag for task in ("call0", "call1")]
    assert status(api, name) == [
        {"name": leaf, "version": 2},
        {"name": pinned, "version": 1, "stale_refs": both},
        {"name": put, "version": 1},
        {"name": wide, "version": 1, "stale_refs": [{"task_id": "fan"} | lag]},
    ]
