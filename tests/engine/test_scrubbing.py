import json
from decimal import Decimal
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell_engine.machine import scrubbing
from stepwell_engine.machine.scrubbing import Scrubber, texts_in

SECRET = 'Pä/ss "w+rd"\n%41😀'
CROWD = [f"card-{n:05}" for n in range(5000)]
SPELLINGS = {
    "plain": str,
    "percent": lambda text: quote(text, safe=""),
    "percent but for slashes": quote,
    "percent in lower case": lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
    "form": quote_plus,
    "percent twice": lambda text: quote(quote(text)),
    "json": lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    "json in ascii": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "json twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "json in a url": lambda text: quote(json.dumps(text)[1:-1]),
}


@pytest.mark.parametrize("others", [[], CROWD], ids=["alone", "among thousands"])
def test_a_secret_is_found_in_every_spelling(others):
    scrubber = Scrubber([SECRET, *others])
    for name, spell in SPELLINGS.items():
        text = f"é%20\\n<{spell(SECRET)}>{spell(SECRET)}"
        assert scrubber.text(text) == "é%20\\n<***>***", name


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(min_size=1), st.sampled_from(sorted(SPELLINGS)), st.integers(0, 40))
def test_no_cut_leaves_a_part_of_a_secret(tail, spelling, limit):
    secret = f"k{tail}k"
    text = "<" + SPELLINGS[spelling](secret)
    assert Scrubber([secret]).text(text, limit_bytes=2 + limit) == "<***"


def test_the_longest_secret_wins_and_overlaps_are_hidden_together():
    scrubber = Scrubber(["abc", "abcdef", "efgh", ""])
    assert scrubber.text("abc abcdef abcdefgh abcabc") == "*** *** *** ******"


def test_a_secret_is_found_without_its_outer_white_space_and_in_another_case():
    assert Scrubber(["Otter\n"]).text("otter.example") == "***.example"


def test_only_strings_and_numbers_are_looked_for():
    value = {"key": ["a", True, None, {"n": Decimal("1.50")}, 7]}
    assert set(texts_in(value)) == {"a", "1.50", "1.5", "7"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": "is 4471", "b": 1}', '{"a": "is ***", "b": 1}'),
        ('{"a": 4471, "b": [144710]}', '{"a":"***","b":["***"]}'),
        ("not JSON: 4471", "not JSON: ***"),
    ],
)
def test_json_text_stays_valid(text, expected):
    assert Scrubber(["4471"]).payload(text, limit_bytes=100) == expected


def test_the_stump_of_a_cut_secret_is_long_enough_to_be_told_from_other_text():
    scrubber = Scrubber(["heron-902"])
    assert scrubber.stump("the pin was heron-902", limit_bytes=13) == "in was h"
    assert scrubber.stump("heron-902 was the pin", limit_bytes=13) == ""


def test_text_that_takes_too_long_to_search_is_hidden_whole(monkeypatch):
    monkeypatch.setattr(scrubbing, "MAX_STEPS", 10)
    assert Scrubber(["a"]).text("a b " * 50) == "***"
