"""`stepwell webhooks`."""

import click

from stepwell.cli import options, terminal
from stepwell.cli.root import main
from stepwell_client.client import Client
from stepwell_client.records import Webhook


@main.group()
def webhooks() -> None:
    """Take signed requests from third parties.

    `stepwell apply` stores a webhook, from a document with `kind: webhook`.
    """


@webhooks.command("list")
@options.limit_option
@options.json_option
@options.with_client
def list_(client: Client, limit: int, as_json: bool) -> None:
    """List the webhooks."""
    found = options.take(client.list_webhooks(), limit)
    header = ("NAME", "SCHEME", "DOES", "UPDATED")
    rows = [(it.name, it.verify["scheme"], _effect(it), it.updated_at) for it in found]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="There are no webhooks.")


@webhooks.command()
@click.argument("name")
@options.json_option
@options.with_client
def get(client: Client, name: str, as_json: bool) -> None:
    """Show a webhook. What --json prints can be applied again."""
    webhook = client.get_webhook(name)
    if as_json:
        terminal.print_json(webhook.raw)
        return
    rows = {
        "Name": webhook.name,
        "URL": f"{client.url}/api/hooks/{webhook.name}",
        "Verify": terminal.json_text(webhook.verify, indent=0),
        "When": webhook.when,
        "Event": webhook.event and terminal.json_text(webhook.event, indent=0),
        "Start": webhook.start and terminal.json_text(webhook.start, indent=0),
        "Updated": webhook.updated_at,
        "By": webhook.actor,
    }
    terminal.print_table(None, [row for row in rows.items() if row[1] is not None])


@webhooks.command()
@click.argument("name")
@options.json_option
@options.with_client
def deliveries(client: Client, name: str, as_json: bool) -> None:
    """List what came of a webhook's last requests, newest first."""
    found = client.list_webhook_deliveries(name)
    header = ("TIME", "OUTCOME", "COUNT", "EVENT", "KEY", "INSTANCE", "REASON")
    rows = [
        (it.time, it.outcome, it.count, it.event, it.key, it.instance_id, it.reason) for it in found
    ]
    terminal.print_listing(found, header, rows, as_json=as_json, if_none="It has had no requests.")


@webhooks.command()
@click.argument("name")
@options.with_client
def delete(client: Client, name: str) -> None:
    """Delete a webhook. Its events and instances stay."""
    client.delete_webhook(name)
    terminal.say(f"Deleted the webhook {name}.")


def _effect(webhook: Webhook) -> str:
    if webhook.start:
        return f"starts {webhook.start['process']}"
    return f"posts {(webhook.event or {}).get('name')}"
