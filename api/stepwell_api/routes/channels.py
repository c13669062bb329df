from typing import Any

from marshmallow import Schema

from stepwell_api.fields import MAX_VERSION, Name, PageQuery, RequiredInteger, take_page
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import channels
from stepwell_engine.operations.replies import Reply

routes = Routes("channels")


class DeleteChannelBody(Schema):
    name = Name(required=True)
    channel = Name(required=True)


class SetChannelBody(DeleteChannelBody):
    version = RequiredInteger(least=1, most=MAX_VERSION)


class ChannelsQuery(PageQuery):
    name = Name(required=True)


class PromoteBody(Schema):
    source = Name(required=True, data_key="from")
    target = Name(required=True, data_key="to")
    process = Name()


class ChannelStatusBody(Schema):
    channel = Name(required=True)


@routes.route("PUT", "/channels", permission="deploy", body=SetChannelBody)
def set_channel(body: dict[str, Any]) -> Reply:
    """Point a process's channel at one of its versions."""
    return channels.set_channel(services().engine, **body)


@routes.route("DELETE", "/channels", permission="deploy", body=DeleteChannelBody)
def delete_channel(body: dict[str, Any]) -> Reply:
    """Take a process off a channel."""
    return channels.delete_channel(services().engine, **body)


@routes.route("GET", "/channels", permission="read", query=ChannelsQuery)
def list_channels(query: dict[str, Any]) -> Reply:
    """List the channels of a process."""
    return channels.list_channels(services().engine, query["name"], take_page(query))


@routes.route("POST", "/channels/promote", permission="deploy", body=PromoteBody)
def promote_channel(body: dict[str, Any]) -> Reply:
    """Copy the pointers of one channel to another, all at once."""
    return channels.promote_channel(services().engine, **body)


@routes.route("POST", "/channels/status", permission="read", body=ChannelStatusBody)
def channel_status(body: dict[str, Any]) -> list[Reply]:
    """List the processes on a channel, each with the children that it runs at an older version."""
    return channels.channel_status(services().engine, body["channel"])
