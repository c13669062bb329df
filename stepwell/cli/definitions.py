"""`stepwell validate`, `graph`, `apply` and `definitions`."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import click
from click.core import ParameterSource

from stepwell.cli import options, terminal
from stepwell.cli.inputs import file_documents, source_name
from stepwell.cli.root import main
from stepwell.documents import Document, DocumentError, Fault, find_files
from stepwell.documents.kinds import has_test_name, is_trigger, other_kind
from stepwell_client.client import Client
from stepwell_client.errors import Invalid
from stepwell_client.records import AppliedDefinition
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps


@main.command()
@options.files_argument()
@click.option("--stored", is_flag=True, help="Check the server's definitions and rulesets instead.")
@options.json_option
@options.url_option
def validate(paths: Sequence[Path], stored: bool, as_json: bool, url: str | None) -> None:
    """Check definitions, webhooks and schedules without a server, and list every problem.

    FILE is YAML or JSON, a folder of such files, or - for standard input.

    With --stored, list the versions on the server that registration would refuse, or that run
    differently than under the first release.
    """
    if not (stored or paths):
        raise click.UsageError("Missing argument 'FILE...', or the option --stored.")
    if stored and paths:
        raise click.UsageError("--stored takes no FILE.")
    if stored:
        from stepwell.cli.stored import validate_stored

        with options.connect(url) as client:
            validate_stored(client, as_json=as_json)
    else:
        _validate_files(paths, as_json=as_json)


def _validate_files(paths: Sequence[Path], *, as_json: bool) -> None:
    from stepwell.cli.checking import check_documents, locate_warnings
    from stepwell.cli.triggers import read_triggers

    documents, others, problems = _read_documents(paths)
    report = check_documents(documents)
    triggers, faults = read_triggers(others, documents)
    problems += report.problems + faults
    problems.sort(key=_place)
    notes = [note for _, note in report.unchecked]
    warnings = locate_warnings(documents)
    if as_json:
        terminal.print_json(
            {
                "valid": not problems,
                "problems": [_fault_json(fault) for fault in problems],
                "notes": [_fault_json(fault) for fault in notes],
            }
            | ({"warnings": [_fault_json(fault) for fault in warnings]} if warnings else {})
        )
    else:
        for fault in (*problems, *map(_as_warning, warnings), *map(_as_note, notes)):
            terminal.say(str(fault))
        if problems:
            terminal.say(f"{terminal.count(len(problems), 'problem')} found.")
        else:
            kinds = Counter(["definition"] * len(documents) + [one.kind for one in triggers])
            checked = ", ".join(terminal.count(number, kind) for kind, number in kinds.items())
            warned = f", {terminal.count(len(warnings), 'warning')}" if warnings else ""
            terminal.say(f"{checked} checked, no problems{warned}.")
    if problems:
        sys.exit(options.EXIT_REFUSED)


@main.command()
@options.files_argument(required=True)
@click.option("--process", metavar="NAME", help="Only this one of the definitions.")
def graph(paths: Sequence[Path], process: str | None) -> None:
    """Print the flow of definitions as a Mermaid chart, without a server.

    FILE is YAML or JSON, a folder of such files, or - for standard input.
    """
    from stepwell.cli.checking import compile_documents
    from stepwell.cli.mermaid import mermaid

    documents, faults = read_definitions(paths)
    found, problems = compile_documents(documents)
    if faults or problems:
        raise DocumentError(*sorted(faults + problems, key=_place))
    chosen = [definition for definition in found if process in (None, definition.name)]
    if process is not None and not chosen:
        advice = did_you_mean(process, [definition.name for definition in found])
        raise click.ClickException(f"no process {dumps(process)} in these files{advice}")
    # As bytes, since Mermaid reads UTF-8 whatever the terminal's encoding.
    click.echo(mermaid(chosen).encode())


@main.command()
@options.files_argument(required=True)
@click.option("--channel", metavar="NAME", help="The channel to point at them. [default: latest]")
@options.json_option
@options.with_client
def apply(client: Client, paths: Sequence[Path], channel: str | None, as_json: bool) -> None:
    """Store definitions on the server, all or none, and then webhooks and schedules.

    FILE is YAML or JSON, a folder of such files, or - for standard input. A child without a
    version is pinned to the one applied with it, or else to the one now on the channel.
    """
    from stepwell.cli.triggers import put_trigger, read_triggers

    documents, others, faults = _read_documents(paths)
    triggers, problems = read_triggers(others, documents if channel in (None, "latest") else [])
    if faults or problems:
        raise DocumentError(*faults, *problems)
    applied = _apply_definitions(client, documents, channel) if documents else []
    if applied and not as_json:
        terminal.print_applied(applied)
    if any(item.warnings for item in applied):
        from stepwell.cli.checking import locate_warnings

        for fault in locate_warnings(documents):
            terminal.tell(str(_as_warning(fault)))
    replies = [item.raw for item in applied]
    for trigger in triggers:
        replies.append(put_trigger(client, trigger))
        if not as_json:
            terminal.say(f"Put the {trigger.title}.")
    if as_json:
        terminal.print_json(replies)


def _apply_definitions(
    client: Client, documents: Sequence[Document], channel: str | None
) -> list[AppliedDefinition]:
    try:
        return client.apply_definitions(
            [cast(dict[str, Any], document.value) for document in documents], channel=channel
        )
    except Invalid as refusal:
        _explain_refusal(str(refusal), documents)
        sys.exit(options.EXIT_REFUSED)


_list_options = options.together(
    click.option("--name", metavar="NAME", help="Only the versions of this process."),
    options.time_range(),
    options.limit_option,
    options.json_option,
)


@main.group(invoke_without_command=True, subcommand_metavar="[list | get NAME]")
@_list_options
@options.url_option
@click.pass_context
def definitions(ctx: click.Context, /, **given: Any) -> None:
    """List stored versions, or print one."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, **given)
    elif ParameterSource.COMMANDLINE in map(ctx.get_parameter_source, given):
        raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.")


@definitions.command("list")
@_list_options
@options.with_client
def list_(client: Client, limit: int, as_json: bool, **filters: Any) -> None:
    """List stored versions, newest first. This is the default."""
    found = options.take(client.list_definitions(**filters), limit)
    header = ("NAME", "VERSION", "CREATED", "RAISES", "BY")
    rows = [(it.name, it.version, it.created_at, ", ".join(it.raises), it.actor) for it in found]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="No definitions found.")


@definitions.command()
@click.argument("name")
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="The version to print.")
@click.option("--channel", metavar="NAME", help="Print the version on it. [default: latest]")
@options.json_option
@options.with_client
def get(client: Client, name: str, as_json: bool, **which: Any) -> None:
    """Print a stored definition, as YAML that `apply` takes."""
    from stepwell_engine.yaml_writing import yaml_text

    stored = client.get_definition(name, **which)
    if as_json:
        terminal.print_json(stored.raw)
        return
    text = terminal.escape_in_quotes(yaml_text(stored.definition, compact=True))
    # As bytes, since files are UTF-8 whatever the terminal's encoding.
    click.echo(f"# Version {stored.version}\n{text}".encode(), nl=False)


def read_definitions(paths: Sequence[Path]) -> tuple[list[Document], list[Fault]]:
    """The definitions of every file that can be read, and the faults of the others."""
    documents, _, faults = _read_documents(paths)
    if not (documents or faults):
        faults.append(Fault(source_name(paths[0]), None, "holds no definition"))
    return documents, faults


def _read_documents(paths: Sequence[Path]) -> tuple[list[Document], list[Document], list[Fault]]:
    """The definitions and the triggers of every file that can be read, and the others' faults."""
    documents: list[Document] = []
    faults: list[Fault] = []
    seen: set[Path] = set()
    for path in paths:
        files = [file for file in find_files(path) if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        before, passed_over = len(documents) + len(faults), 0
        for file in files:
            try:
                parts = [part for document in file_documents(file) for part in document.split()]
            except DocumentError as error:
                faults += error.faults
                continue
            if not (other := other_kind(parts)):
                documents += parts
            elif path.is_dir() or len(paths) > 1:
                # Tests belong beside their definitions, so one that is named as such is no news.
                if not has_test_name(file.name):
                    terminal.tell(f"{file}: passed over, since it {other}")
                passed_over += 1
            else:
                faults.append(Fault(parts[0].source, None, other))
        is_empty = len(documents) + len(faults) + passed_over == before
        if is_empty and (files or not find_files(path)):
            faults.append(Fault(source_name(path), None, "holds no definition"))
    if not documents and not faults:
        faults.append(Fault(str(paths[0]), None, "holds no definition"))
    triggers = [document for document in documents if is_trigger(document)]
    return [document for document in documents if not is_trigger(document)], triggers, faults


def _explain_refusal(refusal: str, documents: Sequence[Document]) -> None:
    """The server knows nothing of files, so find the same faults here, with their lines."""
    from stepwell.cli.checking import check_documents

    report = check_documents(documents)
    notes = [_as_note(note) for name, note in report.unchecked if dumps(name) in refusal]
    for fault in sorted(report.problems or notes, key=_place):
        terminal.tell(str(fault))
    if not any(fault.message.partition("\n")[0] in refusal for fault in report.problems):
        terminal.tell(f"Error: {refusal}")
    terminal.tell("Nothing was applied.")


def _place(fault: Fault) -> tuple[str, int]:
    return fault.source, fault.line or 0


def _as_note(fault: Fault) -> Fault:
    return dataclasses.replace(fault, message=f"note: {fault.message}")


def _as_warning(fault: Fault) -> Fault:
    return dataclasses.replace(fault, message=f"warning: {fault.message}")


def _fault_json(fault: Fault) -> dict[str, object]:
    file = click.format_filename(fault.source)
    return {"file": file, "line": fault.line, "message": fault.message}
