import io
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepwell.documents import DocumentError, find_files, read_documents, read_file
from stepwell.documents.files import read_text
from stepwell_schema.values import dumps


def read(text, source="a.yaml"):
    data = text.encode() if isinstance(text, str) else text
    return read_documents(read_text(io.BytesIO(data), source), source=source)


def value_of(text, source="a.yaml"):
    (document,) = read(text, source)
    return document.value


def refusal(text, source="a.yaml"):
    with pytest.raises(DocumentError) as caught:
        read(text, source)
    return str(caught.value)


@pytest.mark.parametrize("header", ["", "%YAML 1.1\n---\n"])
@pytest.mark.parametrize(
    "text", ["NO", "on", "y", "12:30", "+02:00", "2026-01-02", "01234", "00.5", "1_000", "=", "<<"]
)
def test_what_only_looks_like_another_type_stays_text(header, text):
    assert value_of(f"{header}a: {text}") == {"a": text}


@pytest.mark.parametrize(
    ("written", "as_json"),
    [
        ("0.10", "0.10"),
        ("9007199254740993", "9007199254740993"),
        ("0.1234567890123456789012345678901234567", "0.1234567890123456789012345678901234567"),
        ("0", "0"),
        ("-7", "-7"),
        ("1e3", "1000"),
        (".5", "0.5"),
        ("0x1F", "31"),
        ("0o17", "15"),
        ("True", "true"),
        ("~", "null"),
        ("", "null"),
        ('"12"', '"12"'),
        ("!!str 12", '"12"'),
        ('!!int "12"', "12"),
        ("|-\n  12", '"12"'),
        (r'"\ud83d\ude00"', '"😀"'),
    ],
)
def test_scalars_are_exact(written, as_json):
    assert dumps(value_of(f"a: {written}")["a"]) == as_json


def test_keys_are_text_as_written():
    assert list(value_of('{200: a, true: b, null: c, 1.50: d, "$": e, "<<": f}')) == [
        *("200", "true", "null", "1.50", "$", "<<")
    ]


def test_written_keys_beat_merged_ones_and_earlier_merges_beat_later():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 0\n  <<: [*a, *b]\nd: {<<: *a, y: 3}"
    (document,) = read(text)
    assert document.value["c"] == {"x": 0, "y": 1, "z": 2}
    assert document.value["d"] == {"x": 1, "y": 3}
    assert [document.line_of(("c", key)) for key in "xyz"] == [4, 1, 2]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines",
    [
        ["", "", "name: a", "tasks:", "  - {}", "  - id: x", "    switch:", "      end"],
        ["", "{", '"name": "a",', '\t"tasks": [', "{},", '{"id": "x",', '"switch":', '"end"}]}'],
    ],
    ids=["yaml", "json"],
)
def test_any_path_has_a_line_and_an_absent_one_has_its_parents(lines, ending):
    (document,) = read(ending.join(lines))
    paths = [("name",), ("tasks",), ("tasks", 0), ("tasks", 1, "lost", 3), ("tasks", 1, "switch")]
    assert [document.line_of(path) for path in paths] == [3, 4, 5, 6, 7]


def test_empty_documents_are_left_out():
    assert [d.value for d in read("# hi\n---\n---\na: 1\n---\n# none\n---\nb: 2\n---\n")] == [
        {"a": 1},
        {"b": 2},
    ]
    assert read("") == read("# only a comment") == read(" \n", "a.json") == []
    assert value_of("--- null") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a.yaml", "town: Plzeň\r\nnote: |\r\n  a\r\n  b\r\nprice: 0.10\r\n"),
        ("a.json", '{\r\n\t"town":\t"Plzeň",\r\n\t"note": "a\\nb\\n",\r\n\t"price": 0.10\r\n}'),
        ("<stdin>", '{\r\n\t"town":\t"Plzeň",\r\n\t"note": "a\\nb\\n",\r\n\t"price": 0.10\r\n}'),
    ],
)
def test_files_saved_on_windows_read_like_any_other(source, text, encoding):
    expected = {"town": "Plzeň", "note": "a\nb\n", "price": Decimal("0.10")}
    assert value_of(text.encode(encoding), source) == expected


@pytest.mark.parametrize(
    "line",
    [
        "output: $: input.id",
        "until: *:*:00",
        "until: *-*-01 08:00",
        "code: [%]",
        "code: %",
        "body: {id: $: input.id}",
        "body: [$: input.id]",
        "body: {url: ${ config.url }/a}",
        "case: a ? b : c",
        "case: !input.paid",
        "case: ! input.paid",
        "body: {{ name }}",
    ],
)
def test_a_value_that_needs_quotes_says_so(line):
    message = refusal(f"id: a\n{line}\nswitch: end")
    assert message.startswith("a.yaml:2: ")
    assert "quote" in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 1\nb: 2\na: 3", 'a.yaml:3: the key "a" is given twice; it is also on line 1'),
        ('200: a\n"200": b', 'a.yaml:2: the key "200" is given twice'),
        ('{"a": 1,\n"\\u0061": 2}', 'a.yaml:2: the key "a" is given twice'),
        ("a: -.inf", "a.yaml:1: -.inf is not a number"),
        ("a: .nan", "a.yaml:1: .nan is not a number"),
        ("a: 1e999999999", "limit of 1000 digits"),
        ("a: 1e99999999999999999999999", "limit of 1000 digits"),
        (f"a: {'9' * 5000}", "limit of 1000 digits"),
        ("a: &a [*a]", "inside the value that it names"),
        ("a: &a 1\n---\nb: *a", "a.yaml:3: no anchor &a"),
        ("a:\n  <<: 5", "a.yaml:2: << merges a mapping"),
        ("a: !!python/object:os.system {}", "is not supported"),
        ("a: !!int x", "tagged as a number"),
        (r'a: "\ud83d"', "unpaired surrogate"),
        (r'a: "\UFFFFFFFF"', "invalid YAML"),
        ("%YAML 1.9\n---\na: 1", "invalid YAML"),
        ("a: 1\nb: \x1b", "a.yaml:2: the character U+001B"),
        ("a:\n\tb: 1", "use spaces, not tabs"),
        ("a:\xa01\nb: 2", "line 1 has a no-break space"),
        ("a:\n\xa0\xa0b: 2", "a.yaml:2: the line is indented with no-break spaces"),
        ("```yaml\na: 1\n```", "remove the Markdown fence"),
        ('a: "open\nb: 2\n', "from line 1"),
        ("a: 1\nb: café".encode("latin-1"), "a.yaml:2: is not UTF-8 text"),
        ("a: 1".encode("utf-16-le"), "U+0000 is not allowed in YAML; save the file as UTF-8"),
        ("a: 1".encode("utf-16"), "a.yaml:1: is not UTF-8 text; save the file as UTF-8"),
    ],
    ids=lambda case: ascii(case[:30]),
)
def test_a_refusal_names_the_line_and_the_cause(text, expected):
    assert expected in refusal(text)


def test_a_json_file_is_held_to_json():
    message = refusal('{\n"a": NaN\n}', "a.json")
    assert message.startswith("a.json:2: ")
    assert '"a": NaN' in message


def test_every_fault_up_to_a_syntax_error_is_reported():
    lines = refusal("a: .inf\na: 2\nb: c: d").splitlines()
    assert [line.split(": ")[0] for line in lines] == ["a.yaml:1", "a.yaml:2", "a.yaml:3"]


@pytest.mark.parametrize("level", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_an_alias_bomb_is_refused(level):
    levels = [f"a{n + 1}: &a{n + 1} {level.format(f'*a{n}')}" for n in range(40)]
    assert "limit of 4 MiB" in refusal("\n".join(["a0: &a0 {x: y}", *levels]))


def test_nesting_is_limited_also_through_aliases():
    assert dumps(value_of("- " * 128 + "1")) == "[" * 128 + "1" + "]" * 128
    assert "limit of 128 levels" in refusal("- " * 129 + "1")
    assert "limit of 128 levels" in refusal("[" * 100_000, "a.json")
    chain = [f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(130)]
    assert "limit of 128 levels" in refusal("\n".join(["a0: &a0 1", *chain]))


def test_size_is_limited():
    assert "limit of 10 MiB" in refusal(b"#" * (10 * 2**20 + 1))


def test_a_folder_gives_its_visible_yaml_and_json_files_in_order(tmp_path):
    wanted = ["a b.yml", "b.YAML", "sub/c.json"]
    for name in [*wanted, "notes.md", ".hidden.yaml", ".git/d.yaml"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert find_files(tmp_path) == [tmp_path / name for name in wanted]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DocumentError, match=r"lost\.yaml: cannot be read: No such file"):
        read_file(tmp_path / "lost.yaml")


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(json_values)
def test_json_reads_the_same_as_json_and_as_yaml(value):
    text = json.dumps(value, indent=1)
    assert value_of(text, "a.json") == value_of(f"# YAML\n{text}") == value


pieces = [*"[]{}:,-?|>'\"!&*#%@\\\n\t a1", ": ", "- ", "<<", "---", "&a ", "*a", "!!", "\ufeff"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(pieces), max_size=12).map("".join))
def test_any_text_gives_json_values_or_a_located_refusal(text):
    try:
        values = [document.value for document in read(text)]
    except DocumentError as error:
        assert all(fault.line for fault in error.faults)
    else:
        assert value_of(dumps(values)) == values


@pytest.mark.parametrize("style", ["|", ">-"])
def test_a_stray_space_on_the_first_line_of_a_block_is_refused_with_its_line(style):
    message = refusal(f"name: p\ndescription: {style}\n \n\n  Text\n")
    assert message.startswith("a.yaml:3: invalid YAML: this line has only spaces")


@pytest.mark.parametrize("first", ["   One", "   "])
def test_a_block_whose_first_line_has_a_space_too_many_names_that_line(first):
    message = refusal(f"name: p\ndescription: |\n{first}\n  Two\n")
    assert message.endswith("line 3 starts a block, and has more spaces before it than this one")


def test_a_markdown_fence_around_json_is_named():
    with pytest.raises(DocumentError, match="remove the Markdown fence"):
        read_documents("```json\n{}\n```", source="a.json")
