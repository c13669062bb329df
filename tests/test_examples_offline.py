"""The examples' test files pass, and the real stack does what they say."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from stepwell import Client, TaskError
from stepwell.cli import main
from stepwell.documents import read_file
from stepwell.testing import InvalidTest, Processes, load_tests
from tests.support.examples import DEFINITION_FILES, EXAMPLES, definitions_calling
from tests.support.remote import Reply

# The rest take many seconds or days, or need a dead worker or a refused connection.
REPLAYED = {
    "approval": [
        "an expense is approved",
        "an expense over the budget raises",
        "an unanswered expense goes to a manager, who refuses it",
    ],
    "checkout": ["a payment that succeeds is shipped", "a payment that fails gives back the stock"],
    "hello": ["it greets by name"],
    "nightly": [
        "six reminders go out at five a second",
        "a 429 is retried when its Retry-After has passed",
        "a bad number is reported, and does not fail the batch",
    ],
    "order": [
        "a busy warehouse is asked again, and the order ships",
        "a charge that gets no answer is looked up, not repeated",
        "a declined card raises",
    ],
    "paging": ["each page is asked for with the cursor of the one before"],
    "payout": ["every seller is paid", "a refused transfer gives the seller's balance back"],
    "polling": [
        "the parcel has arrived by the third poll",
        "it gives up after max_polls",
        "an answer that does not fit the schema fails the instance",
    ],
    "purchase": ["the manager says no", "finance says no"],
    "screening": [
        "the rules clear a large payment that stays at home",
        "a large payment that ships abroad goes to an analyst, who refuses it",
    ],
    "subscription": [
        "one month is charged at once, with both decimal places",
        "a charge that gets no answer is looked up, not repeated",
    ],
}


@pytest.mark.parametrize("example", DEFINITION_FILES, ids=lambda file: file.stem)
def test_an_example_has_tests_that_pass_and_take_every_branch(example):
    test_file = example.with_suffix(".test.yaml")
    assert test_file.exists(), f"{example.name} needs a {test_file.name}"
    assert example.name in read_file(test_file)[0].value["definitions"]
    result = CliRunner().invoke(main, ["test", str(test_file)])
    assert result.exit_code == 0, result.output
    assert "Every switch arm and on_error rule was taken." in result.output, result.output


def test_a_run_that_lacks_its_input_is_told_to_give_one():
    with pytest.raises(InvalidTest, match=r"got null; a test with no input .* such as \{\}"):
        Processes(EXAMPLES / "paging.yaml").run("list-customers", None)


def test_every_example_is_replayed_on_the_real_stack():
    assert {file.stem for file in DEFINITION_FILES} == {
        example for example, names in REPLAYED.items() if names
    }


@pytest.mark.parametrize(
    ("example", "name"), [(example, name) for example in REPLAYED for name in REPLAYED[example]]
)
def test_the_real_stack_gives_the_offline_path_and_output(running_stack, remote, example, name):
    test_file = EXAMPLES / f"{example}.test.yaml"
    (case,) = [case for case in load_tests(test_file) if case.name == name]
    offline = case.run()

    with Client(running_stack.url) as client:
        real = replay(client, remote, test_file, name)
        trail = list(client.list_logs(real.id))

    assert path_in(trail) == offline.path
    undone = [entry.task for entry in trail if entry.event == "undo_completed"]
    assert undone == [f"{task}.undo" for task in offline.undone]
    assert real.output == offline.output
    assert (real.status, real.error_code) == (offline.status, offline.error_code)


def replay(client, remote, test_file, name):
    """Run one test of the file for real, and give the settled instance."""
    suite = read_file(test_file)[0].value
    (test,) = [test for test in suite["tests"] if test["name"] == name]
    for ruleset in suite.get("rulesets", []):
        client.put_ruleset(Path(ruleset).stem, read_file(EXAMPLES / ruleset)[0].value)
    files = [EXAMPLES / file for file in suite["definitions"]]
    definitions = definitions_calling(remote.url(), *files)
    client.apply_definitions(definitions)

    tasks = [task for one in definitions for task in one["tasks"]]
    actions = {task["id"]: task.get("action") for task in tasks}
    for side in ("undo", "notify"):
        actions |= {f"{task['id']}.{side}": task[side]["action"] for task in tasks if side in task}
    actions["on_end"] = definitions[0].get("on_end", {}).get("action")
    replies, answers = {}, []
    for key, outcomes in test.get("outcomes", {}).items():
        task = key if key in actions else key.partition(".")[2]
        if actions[task]["type"] == "fetch":
            # Tasks that share a URL take their turns in the order of the file.
            path = actions[task]["url"].removeprefix("${ config.shop_url }").partition("?")[0]
            replies.setdefault(path, []).extend(map(reply_for, outcomes))
        else:
            answers += [(task, one) for one in outcomes if one != {"error": "external.timeout"}]
    for path, script in replies.items():
        remote.script(path, *script)
    # Offline, no token is asked for.
    remote.script("/token", Reply(json={"access_token": "replayed", "token_type": "Bearer"}))

    started = client.start(test["process"], test.get("input"))
    for task, answer in answers:
        error = TaskError(answer["error"], "given by the test") if "error" in answer else None
        client.signal(
            started.id, task, answer.get("result"), error=error, event=answer.get("event")
        )
    return client.wait(started.id, timeout_s=60)


def reply_for(outcome):
    if outcome == {"error": "http.disconnected"}:
        return Reply(disconnect=True)
    assert set(outcome) <= {"status", "headers", "result"}, f"{outcome} cannot be replayed"
    return Reply(
        status=outcome.get("status", 200),
        headers=outcome.get("headers", {}),
        json=outcome.get("result"),
    )


def path_in(trail):
    """The tasks that the instance left for another, and the one that it ended at."""
    left = [entry.task for entry in trail if entry.event in ("task_completed", "error_routed")]
    last = next(entry for entry in reversed(trail) if entry.event.startswith("inst_"))
    return [*left, last.task]
