"""`stepwell test`, on the files of docs/testing.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from stepwell.testing import InvalidTest, load_tests

PAGE = (Path(__file__).parents[2] / "docs/testing.md").read_text(encoding="utf-8")
TESTS = Path("refund.test.yaml")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


@pytest.fixture(autouse=True)
def files(cli):
    definition, tests, *_ = blocks("yaml")
    Path("refund.yaml").write_text(definition)
    TESTS.write_text(tests)


def change(old, new):
    assert old in TESTS.read_text()
    TESTS.write_text(TESTS.read_text().replace(old, new, 1))


def test_the_example_with_commands_passes(cli):
    TESTS.write_text(blocks("yaml")[2])
    assert "1 passed, 0 failed." in cli("test", str(TESTS)).stdout


def test_the_example_with_a_real_handler_passes(cli, monkeypatch):
    monkeypatch.delenv("STEPWELL_URL")
    Path("reviewer.py").write_text(blocks("python")[1])
    TESTS.write_text(blocks("yaml")[3])
    assert "1 passed, 0 failed." in cli("test", str(TESTS)).stdout


def test_a_wrong_command_is_reported_at_its_line():
    TESTS.write_text(blocks("yaml")[2].replace("do: resume", "do: resum"))
    with pytest.raises(InvalidTest, match=r'yaml:13: .*"resum" is not a command.*resume'):
        load_tests(TESTS)


def test_the_transcript_is_what_the_command_prints(cli):
    command, _, output = blocks("console")[0].partition("\n")
    assert cli(*command.split()[2:]).stdout == output


def test_the_python_example_passes_with_no_server_code_and_no_socket():
    script = f"""
import sys
used = []
network = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in network and used.append(event))
{blocks("python")[0]}
test_a_declined_refund_is_not_paid()
test_a_large_refund_is_refused_by_the_bank()
(case,) = load_tests(".")
test_the_file(case)
print(used, sorted(sys.modules.keys() & {{"flask", "celery", "psycopg", "redis"}}))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[] []\n", "")


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("status: completed", "status: raised", 'status: expected "raised", got "completed"'),
        ("status: completed", "error_code: declined", 'expected "declined", got null'),
        ("status: completed", "output: false", "output: expected false, got null"),
        ("[review, pay]", "[review]", '+   "pay"'),
        ("{min: 30d, max: 30d 1s}", "29d", "elapsed: expected 29d, got 30d "),
        ("min: 30d, max: 30d 1s", "min: 31d", "elapsed: expected min 31d, got 30d "),
        ("count: 2", "count: 1", "requests.pay.count: expected 1, got 2"),
        ("body: {amount: 420}", "body: {amount: 42}", '-   "amount": 42\n    +   "amount": 420'),
        ("count: 2", "headers: {Content-Type: text/xml}", '+   "content-type": "application/json"'),
        ("{count: 2, body: {amount: 420}}", "[{}, {method: GET}]", "requests.pay[1].method"),
        ("{status: 201}", "{status: 500}", 'failed: task "pay": http.500'),
        ("      pay: [{status: 503}, {status: 201}]\n", "", 'task "pay" of "refund" is a fetch'),
    ],
)
def test_a_failure_shows_the_path_and_the_difference(cli, old, new, shown):
    change(old, new)
    output = cli("test", ".", status=1).stdout
    assert "(refund.test.yaml:3)" in output
    assert "    path: review > pay\n" in output
    assert shown in output
    assert output.endswith("0 passed, 1 failed.\n")


@pytest.mark.parametrize(
    ("old", "new", "line", "meant"),
    [
        ("definitions:", "definition:", 1, "definitions"),
        ("[refund.yaml]", "[refund.yml]", 1, "refund.yaml"),
        ("process: refund", "process: refnd", 4, "refund"),
        ("{bank:", "{bnak:", 6, "bank"),
        ("outcomes:", "outcome:", 7, "outcomes"),
        ("review: [", "reveiw: [", 8, "review"),
        ("external.timeout", "external.timout", 8, "external.timeout"),
        ("{status: 503}", "{staus: 503}", 9, "status"),
        ("completed", "complete", 11, "completed"),
        ("[review, pay]", "[review, pays]", 12, "pay"),
        ("elapsed:", "elapse:", 13, "elapsed"),
        ("{pay: {", "{pays: {", 14, "pay"),
        ("count:", "cont:", 14, "count"),
    ],
)
def test_a_misspelling_is_refused_with_its_line_and_a_guess(cli, old, new, line, meant):
    change(old, new)
    output = cli("test", str(TESTS), status=1).stdout
    assert re.search(rf'(?m)^refund.test.yaml:{line}: .*did you mean "{meant}"\?$', output)
    assert output.endswith("0 passed, 0 failed, 1 file refused.\n")


def test_a_test_that_expects_nothing_must_complete(cli):
    TESTS.write_text(TESTS.read_text().partition("    expect:")[0])
    cli("test", ".")
    change("201", "500")
    cli("test", ".", status=1)


def test_an_arm_counts_as_taken_whichever_file_took_it(cli):
    Path("more").mkdir()
    other = TESTS.read_text().partition("    expect:")[0].replace("refund.yaml", "../refund.yaml")
    Path("more/approved.yaml").write_text(
        other.replace("error: external.timeout", "result: {approved: true}")
    )
    assert cli("test", ".").stdout.partition("No test took:\n")[2].splitlines() == [
        '    refund.yaml:28: task "review", switch[1] (raise declined)',
        "2 passed, 0 failed.",
    ]


def test_a_broken_test_file_in_a_folder_is_refused_and_the_others_still_run(cli):
    Path("broken.test.yaml").write_text("tests: [")
    assert cli("test", ".", status=1).stdout.endswith("1 passed, 0 failed, 1 file refused.\n")


def test_a_folder_without_tests_is_no_success(cli):
    TESTS.unlink()
    assert "holds no test file" in cli("test", ".", status=1).stderr


def test_validate_passes_over_test_files_only_in_a_folder(cli):
    assert cli("validate", ".").stdout == "1 definition checked, no problems.\n"
    assert "use `stepwell test`" in cli("validate", str(TESTS), status=1).stdout
