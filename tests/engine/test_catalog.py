from contextlib import closing

import pytest

from stepwell_engine import compiling
from stepwell_engine.errors import NotFound
from stepwell_engine.operations.registration import apply_batch, put_definition
from stepwell_engine.store.database import Database
from stepwell_schema.definition import ChildRef
from tests.support.registry import calling, plain, quiet_engine


@pytest.fixture
def engine(database_url):
    """With one connection, so that asking for a second while holding the first would fail."""
    with closing(Database(database_url, max_connections=1)) as database:
        yield quiet_engine(database)


def test_a_cached_version_needs_no_database(engine):
    put_definition(engine, plain("brew"))
    first = engine.catalog.get("brew", 1)
    engine.database.close()

    assert engine.catalog.get("brew", 1) is first
    assert engine.catalog.choose("brew", version=1) is first


def test_a_miss_is_not_remembered(engine):
    assert engine.catalog.get("brew", 1) is None
    put_definition(engine, plain("brew"))
    assert engine.catalog.get("brew", 1).definition.document == plain("brew")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_CACHED_VERSIONS", 2), ("MAX_CACHED_CHARACTERS", 120)]
)
def test_the_cache_drops_what_was_used_longest_ago(engine, monkeypatch, limit, value):
    monkeypatch.setattr(compiling, limit, value)
    engine = quiet_engine(engine.database)
    for _ in range(3):
        put_definition(engine, plain("brew"))
    first, second = engine.catalog.get("brew", 1), engine.catalog.get("brew", 2)
    engine.catalog.get("brew", 1)
    engine.catalog.get("brew", 3)

    assert engine.catalog.get("brew", 1) is first
    assert engine.catalog.get("brew", 2) is not second


def test_a_version_that_is_larger_than_the_cache_is_still_compiled_once(engine, monkeypatch):
    monkeypatch.setattr(compiling, "MAX_CACHED_CHARACTERS", 10)
    engine = quiet_engine(engine.database)
    put_definition(engine, plain("brew"))
    assert engine.catalog.get("brew", 1) is engine.catalog.get("brew", 1) is not None


def test_a_version_wins_over_a_channel_and_a_channel_over_latest(engine):
    put_definition(engine, plain("brew"))
    apply_batch(engine, [plain("brew", output="new")], channel="trial")

    assert engine.catalog.choose("brew").version == 1
    assert engine.catalog.choose("brew", channel="trial").version == 2
    assert engine.catalog.choose("brew", channel="trial", version=1).version == 1
    assert engine.catalog.choose("brew", channel="unheard-of", version=2).version == 2


def test_without_a_latest_pointer_the_highest_version_is_chosen(engine):
    put_definition(engine, plain("brew"))
    put_definition(engine, plain("brew"))
    with engine.database.connection() as connection:
        connection.execute("DELETE FROM stepwell.channels")

    assert engine.catalog.choose("brew").version == 2
    with pytest.raises(NotFound):
        engine.catalog.choose("brew", channel="latest")


@pytest.mark.parametrize(
    ("name", "options", "text"),
    [
        ("stew", {}, 'no process "stew"'),
        ("stew", {"version": 1}, 'no process "stew"'),
        ("br\x00ew", {"version": 1}, "no process"),
        ("brew", {"version": 7}, "no version 7; its highest is 1"),
        ("brew", {"channel": "trial"}, 'not on channel "trial"'),
    ],
)
def test_what_cannot_be_chosen_is_named(engine, name, options, text):
    put_definition(engine, plain("brew"))
    with pytest.raises(NotFound, match=text):
        engine.catalog.choose(name, **options)


def test_each_kind_of_reference_finds_its_version_of_a_child(engine):
    apply_batch(engine, [plain("cup"), calling("pinned", "cup")])
    put_definition(engine, calling("floating", "cup"))
    apply_batch(engine, [plain("cup", output="large")], channel="trial")
    put_definition(engine, plain("floating"))
    pinned, floating = engine.catalog.get("pinned", 1), engine.catalog.get("floating", 1)

    assert engine.catalog.child(pinned, ChildRef("cup", 0)).version == 1
    assert engine.catalog.child(pinned, ChildRef("cup", 2)).version == 2
    assert engine.catalog.child(floating, ChildRef("cup", 0)).version == 2
    assert engine.catalog.child(floating, ChildRef("floating", 0)) is floating
    assert engine.catalog.child(floating, ChildRef("floating", 2)).version == 2
    assert engine.catalog.child(floating, ChildRef("saucer", 0)) is None
