"""The client's methods for schedules."""

from collections.abc import Iterator, Mapping
from typing import Literal

from stepwell_client.client.base import BaseClient, given, segment
from stepwell_client.records import Schedule, StartedInstance
from stepwell_client.replies import record


class ScheduleMethods(BaseClient):
    def put_schedule(
        self,
        name: str,
        process: str,
        input: object = None,
        *,
        cron: str | None = None,
        every: str | None = None,
        tz: str | None = None,
        channel: str | None = None,
        labels: Mapping[str, str] | None = None,
        overlap: Literal["skip", "allow"] = "skip",
        paused: bool | None = None,
        catch_up: int | None = None,
        priority: Literal["high", "normal", "low"] | None = None,
    ) -> Schedule:
        """Create a schedule, or replace the one with that name.

        A paused schedule stays paused unless `paused` is False.
        """
        body = given(
            name=name,
            process=process,
            input=input,
            cron=cron,
            every=every,
            tz=tz,
            channel=channel,
            labels=labels or None,
            overlap=overlap,
            paused=paused,
            catch_up=catch_up,
            priority=priority,
        )
        return record(self._transport.write("PUT", "/schedules", body), Schedule)

    def get_schedule(self, name: str) -> Schedule:
        return record(self._transport.read(f"/schedules/{segment(name)}", {}), Schedule)

    def list_schedules(self) -> Iterator[Schedule]:
        """In order of their names."""
        return self._walk("/schedules", {}, Schedule)

    def delete_schedule(self, name: str) -> None:
        """The instances that it has started go on."""
        self._transport.write("DELETE", f"/schedules/{segment(name)}", {})

    def pause_schedule(self, name: str) -> Schedule:
        """Let it start nothing until it is resumed. Its instances go on."""
        return record(self._tell_schedule(name, "pause"), Schedule)

    def resume_schedule(self, name: str) -> Schedule:
        """End a pause. What it missed is not made up, and an `every` keeps its beat."""
        return record(self._tell_schedule(name, "resume"), Schedule)

    def run_schedule(self, name: str) -> StartedInstance:
        """Start its instance now, even if it is paused or its previous one is unsettled."""
        return record(self._tell_schedule(name, "run"), StartedInstance)

    def _tell_schedule(self, name: str, command: str) -> object:
        return self._transport.write("POST", f"/schedules/{segment(name)}/{command}", {})
