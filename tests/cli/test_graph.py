"""`stepwell graph`."""

import re

import pytest
from click.testing import CliRunner

from stepwell.cli import main
from stepwell_schema.values import dumps

ASK = {
    "name": "ask",
    "tasks": [
        {
            "id": "ask_once",
            "action": {"type": "external"},
            "timeout": "1d",
            "on_error": [{"code": ["external.%"], "raise": {"code": "late", "message": "Late"}}],
            "switch": [{"case": "input.n > 1", "goto": "$ask_once"}, {"goto": "end"}],
        }
    ],
}
OTHER = {"name": "other", "tasks": [{"id": "only", "switch": "end"}]}


def graph(document, *options):
    arguments = ["graph", "-", *options]
    return CliRunner().invoke(main, arguments, input=dumps(document), catch_exceptions=False)


def test_a_definition_is_printed_as_mermaid():
    assert graph(ASK).stdout.splitlines() == [
        "flowchart TD",
        '  n0(["start"])',
        '  n1[/"ask_once<br>external"/]',
        '  n2(["end"])',
        '  n3(["raise late"])',
        "  n0 --> n1",
        '  n1 -->|"input.n #62; 1"| n1',
        '  n1 -->|"otherwise"| n2',
        '  n1 -.->|"external.#37;"| n3',
    ]


def test_several_definitions_get_a_frame_each_and_share_no_node():
    chart = graph([ASK, OTHER]).stdout
    assert re.findall(r'subgraph \w+\["(\w+)"\]', chart) == ["ask", "other"]
    assert len(set(re.findall(r"(?m)^    (\w+)[\[({]", chart))) == 7


def test_one_of_several_can_be_picked():
    assert graph([ASK, OTHER], "--process", "other").stdout == graph(OTHER).stdout
    missing = graph([ASK, OTHER], "--process", "othre")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert 'did you mean "other"' in missing.stderr


def test_a_broken_route_is_reported_and_nothing_is_drawn():
    result = graph([ASK, {"name": "bad", "tasks": [{"id": "a", "switch": "$b"}]}])
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.match(r'<stdin>:1: .*no task "b"', result.stderr)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ('"]-->x<script>', "#34;#93;--#62;x#60;script#62;"),
        ("a\nend\n%%{init}%%", "a end #37;#37;#123;init#125;#37;#37;"),
        ("\x1b[2J\u202e", "#92;x1b#91;2J#92;u202e"),
        ("`__a_b__` $$", "#96;#95;#95;a_b#95;#95;#96; #36;#36;"),
        ("direction LR", "direction#32;LR"),
        ("1. fa:fa-car #35;", "1#46; fa#58;fa-car #35;35#59;"),
        ("Plzeň 東京", "Plzeň 東京"),
    ],
)
def test_a_label_stays_text(text, written):
    child = {"action": {"type": "child", "name": "other"}, "timeout": None}
    task = {**ASK["tasks"][0], **child, "on_error": [{"code": [text], "goto": "end"}]}
    assert graph({**ASK, "tasks": [task]}).stdout.endswith(f'  n1 -.->|"{written}"| n2\n')


def test_an_undo_hangs_from_its_task():
    task = {"id": "a", "undo": {"action": {"type": "external"}}, "switch": "end"}
    lines = graph({"name": "p", "tasks": [task]}).stdout.splitlines()

    assert '  n2[/"a.undo<br>external"/]' in lines
    assert '  n1 -.-o|"undo"| n2' in lines
