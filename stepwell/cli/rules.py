"""`stepwell rules apply`, `list` and `run`."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stepwell.cli import options, terminal
from stepwell.cli.inputs import (
    STDIN,
    file_documents,
    file_text,
    named_file,
    read_value,
    source_name,
)
from stepwell.cli.root import main
from stepwell.cli.rule_trace import print_run
from stepwell.documents import DocumentError, Fault
from stepwell.documents.rulesets import RulesetFile, read_ruleset
from stepwell_client.client import Client
from stepwell_client.errors import Invalid
from stepwell_schema.values import Json, dumps

if TYPE_CHECKING:
    from stepwell.rules import Ruleset

_STDIN = ("-", "@-")

file_argument = click.argument(
    "path",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)


@main.group()
def rules() -> None:
    """Store, list and try rulesets.

    A FILE is YAML or JSON, or - for standard input. It holds one rule, a list of rules, or
    {name, rules, error_context_path, error_context_limit}.
    """


@rules.command()
@file_argument
@click.option("--name", metavar="NAME", help="[default: the name in FILE, or FILE's own name]")
@options.json_option
@options.with_client
def apply(client: Client, path: Path, name: str | None, as_json: bool) -> None:
    """Store a ruleset on the server, as a new version if it changed."""
    file = _read(path)
    if name is None and file.name == STDIN:
        raise click.UsageError("these rules have no name; give one with --name")
    try:
        applied = client.put_ruleset(
            file.name if name is None else name, file.rules, **file.options
        )
    except Invalid as refusal:
        _explain_refusal(str(refusal), file)
        if name is None and str(refusal).startswith("name"):
            terminal.tell(f"The name was {file.name!r}; give another with --name.")
        sys.exit(options.EXIT_REFUSED)
    if as_json:
        terminal.print_json(applied.raw)
    else:
        terminal.print_applied([applied])


@rules.command("list")
@click.option("--name", metavar="NAME", help="Only the versions of this ruleset.")
@options.limit_option
@options.json_option
@options.with_client
def list_(client: Client, name: str | None, limit: int, as_json: bool) -> None:
    """List stored versions, newest first."""
    found = options.take(client.list_rulesets(name=name), limit)
    header = ("NAME", "VERSION", "CREATED", "BY")
    rows = [(item.name, item.version, item.created_at, item.actor) for item in found]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="No rulesets found.")


@rules.command()
@file_argument
@click.option(
    "--payload",
    metavar="JSON",
    help="What parse_json and parse_xml read: JSON, @FILE (YAML or JSON), or - for standard input.",
)
@click.option("--text", "as_text", is_flag=True, help="Take the payload as text, such as XML.")
@click.option("--data", metavar="JSON", help="The object `data` starts as, given like --payload.")
@click.option("--metadata", metavar="JSON", help="The same for `metadata`.")
@click.option("--channel", metavar="NAME", help="Run only this channel's active rules.")
@click.option(
    "--bucket",
    type=click.IntRange(0, 99),
    metavar="N",
    help="Skip rules whose rollout omits it. Required if a rule has one.",
)
@options.json_option
def run(
    path: Path,
    payload: str | None,
    as_text: bool,
    data: str | None,
    metadata: str | None,
    channel: str | None,
    bucket: int | None,
    as_json: bool,
) -> None:
    """Run a ruleset on one message, without a server, and show what each task did.

    Exits 1 unless the outcome is ok.
    """
    if sum(given in _STDIN for given in (str(path), payload, data, metadata)) > 1:
        raise click.UsageError("only one of FILE, --payload, --data and --metadata can be -")
    if as_text and payload is None:
        raise click.UsageError("--text needs --payload")
    file = _read(path)
    ruleset = _compile(file)
    message: dict[str, Any] = {
        field: read_value(given, option=f"--{field}")
        for field, given in (("data", data), ("metadata", metadata))
        if given is not None
    }
    if payload is not None:
        message["payload"] = _text_payload(payload) if as_text else _json_payload(payload)
    with _showing_logs():
        result = ruleset.run(**message, channel=channel, bucket=bucket, trace=True)
    if as_json:
        terminal.print_json(result.as_dict())
    else:
        print_run(result, file.rules)
    if result.outcome != "ok":
        sys.exit(options.EXIT_REFUSED)
    if not result.trace:
        reason = "every rule is paused or archived"
        if channel is not None:
            reason = f"no active rule is on the channel {dumps(channel)}"
        terminal.tell(f"warning: no rule ran, since {reason}")


def _read(path: Path) -> RulesetFile:
    return read_ruleset(file_documents(path), source=source_name(path))


def _compile(file: RulesetFile) -> "Ruleset":
    from stepwell_engine.rules import installed_functions

    return file.compile(installed_functions())


def _explain_refusal(refusal: str, file: RulesetFile) -> None:
    """The server knows nothing of files, so find its problems here, with their lines.

    Only its own are shown, since it may have other functions than this machine has.
    """
    faults: Sequence[Fault] = ()
    try:
        _compile(file)
    except DocumentError as error:
        faults = error.faults
    for line in refusal.split("\n"):
        fault = next((one for one in faults if line.endswith(f": {one.message}")), None)
        terminal.tell(str(fault) if fault else f"Error: {line}")
    terminal.tell("Nothing was applied.")


def _json_payload(given: str) -> Json:
    advice = "add --text to take it as it is"
    if given.lstrip().startswith("<") or (given.startswith("@") and given.lower().endswith(".xml")):
        raise click.BadParameter(f"XML is not JSON; {advice}", param_hint="--payload")
    value = read_value(given, option="--payload")
    # YAML reads most text as one string, with its line breaks folded away.
    may_be_yaml = given.startswith(("@", "-")) and not given.lower().endswith(".json")
    if isinstance(value, str) and may_be_yaml:
        raise click.BadParameter(f"{given} holds plain text; {advice}", param_hint="--payload")
    return value


def _text_payload(given: str) -> str:
    file = named_file(given)
    return given if file is None else file_text(file)


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = "trace" if record.levelno < logging.DEBUG else record.levelname.lower()
        terminal.tell(f"{level}: {self.format(record)}")


@contextmanager
def _showing_logs() -> Iterator[None]:
    """`log` tasks of every level, and the tracebacks of custom functions."""
    logger, handler = logging.getLogger("stepwell.rules"), _Terminal()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(1)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
