from typing import Any

from marshmallow import Schema

from stepwell_api.authentication import principal
from stepwell_api.fields import MAX_VERSION, BoundedInteger, Name, PageQuery, sorts, take_page
from stepwell_api.openapi.operation import example
from stepwell_api.routes.definitions import no_such_process
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import channels
from stepwell_engine.pages import PageOf

routes = Routes("channels", "A channel is a named pointer from a process to one of its versions.")


class DeleteChannelBody(Schema):
    name = Name("The process's name.", required=True)
    channel = Name("The channel's name.", required=True)


class SetChannelBody(DeleteChannelBody):
    version = BoundedInteger("A stored version.", least=1, most=MAX_VERSION, required=True)


class ChannelsQuery(PageQuery):
    name = Name("The process's name. An unknown process has no channels.", required=True)
    sort = sorts("channel")


class PromoteBody(Schema):
    source = Name("The channel to copy.", required=True, data_key="from")
    target = Name("The channel to change, which loses nothing.", required=True, data_key="to")
    process = Name("Copies only this process and its descendants.")


class ChannelStatusBody(Schema):
    channel = Name("The channel's name.", required=True)


@routes.route("PUT", "/channels", permission="deploy", scope="caller", body=SetChannelBody)
@example(name="refund", channel="staging", version=1)
@no_such_process
def set_channel(body: dict[str, Any]) -> channels.Channel:
    """Point a process's channel at one of its versions. Started instances keep theirs."""
    return channels.set_channel(services().engine, **body, caller=principal())


@routes.route(
    "DELETE",
    "/channels",
    permission="deploy",
    scope="caller",
    body=DeleteChannelBody,
    confirms="deleted",
)
@example(name="refund", channel="canary")
def delete_channel(body: dict[str, Any]) -> None:
    """Take a process off a channel, if it is on it. No version is deleted."""
    channels.delete_channel(services().engine, **body, caller=principal())


@routes.route(
    "GET",
    "/channels",
    permission="read",
    scope="caller",
    query=ChannelsQuery,
    reply_name="ChannelPage",
)
@example(name="refund")
def list_channels(query: dict[str, Any]) -> PageOf[channels.ListedChannel]:
    """List the channels of a process."""
    return channels.list_channels(
        services().engine, query["name"], take_page(query), caller=principal()
    )


@routes.route("POST", "/channels/promote", permission="deploy", scope="caller", body=PromoteBody)
@example({"from": "staging", "to": "production"})
def promote_channel(body: dict[str, Any]) -> channels.Promotion:
    """Copy the pointers of one channel to another, all at once."""
    return channels.promote_channel(services().engine, **body, caller=principal())


@routes.route(
    "POST",
    "/channels/status",
    permission="read",
    scope="caller",
    body=ChannelStatusBody,
    reply_name="ChannelStatus",
)
@example(channel="staging")
def channel_status(body: dict[str, Any]) -> list[channels.ChannelMember]:
    """List the processes on a channel, each with the children that it runs at an older version."""
    return channels.channel_status(services().engine, body["channel"], caller=principal())
