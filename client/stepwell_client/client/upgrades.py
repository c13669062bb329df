"""The client's methods that move instances to another version."""

from collections.abc import Iterable, Mapping
from typing import Any

from stepwell_client.client.base import BaseClient, as_list, given, segment
from stepwell_client.records import Upgrade, UpgradePreview
from stepwell_client.replies import record


class UpgradeMethods(BaseClient):
    def upgrade(
        self,
        instance_id: str,
        *,
        version: int | None = None,
        channel: str | None = None,
        tasks: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> Upgrade:
        """Move an unsettled or failed tree to a version, or to the one on a channel.

        `tasks` gives the new id of each renamed task. If anything is in the way, nothing moves:
        a dry run gives the problems, and any other raises `CannotUpgrade` with them.
        """
        body = given(version=version, channel=channel, tasks=tasks, dry_run=dry_run)
        path = f"/instances/{segment(instance_id)}/upgrade"
        return record(self._transport.write("POST", path, body), Upgrade)

    def preview_upgrade(
        self,
        process: str,
        *,
        version: int | None = None,
        channel: str | None = None,
        definitions: Iterable[Mapping[str, Any]] | None = None,
        tasks: Mapping[str, str] | None = None,
    ) -> UpgradePreview:
        """Count the live roots that could move to a version, or to `definitions` not yet stored."""
        batch = None if definitions is None else as_list(definitions, "definitions")
        body = given(
            process=process, version=version, channel=channel, definitions=batch, tasks=tasks
        )
        reply = self._transport.write_repeatable("/upgrades/preview", body)
        return record(reply, UpgradePreview)
