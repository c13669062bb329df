"""The client's methods for channels."""

from collections.abc import Iterator
from typing import Any

from stepwell_client.client.base import BaseClient
from stepwell_client.errors import Invalid
from stepwell_client.records import Channel, ChannelMember, Promotion
from stepwell_client.replies import convert, record


class ChannelMethods(BaseClient):
    def set_channel(self, process: str, channel: str, version: int) -> None:
        """Point a process's channel at one of its versions."""
        body = {"name": process, "channel": channel, "version": version}
        self._transport.write("PUT", "/channels", body)

    def delete_channel(self, process: str, channel: str) -> None:
        """Take a process off a channel, if it is on it."""
        self._transport.write("DELETE", "/channels", {"name": process, "channel": channel})

    def list_channels(self, process: str) -> Iterator[Channel]:
        """The channels of a process, in order of their names."""
        return self._walk("/channels", {"name": process}, Channel)

    def promote_channel(self, source: str, target: str, *, process: str | None = None) -> Promotion:
        """Copy all the pointers of `source`, or those of one process and its descendants."""
        if process == "":
            raise Invalid("the process is empty; leave it out to promote the whole channel")
        body = {"from": source, "to": target, "process": process}
        return record(self._transport.write("POST", "/channels/promote", body), Promotion)

    def channel_status(self, channel: str) -> list[ChannelMember]:
        """The processes on a channel, each with the children that it runs at an older version."""
        reply = self._transport.write("POST", "/channels/status", {"channel": channel})
        return [record(item, ChannelMember) for item in convert(reply, list[Any])]
