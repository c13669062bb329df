"""`stepwell.Client`: the HTTP API as methods, with one module for each topic."""

from stepwell.client.base import DEFAULT_URL
from stepwell.client.channels import ChannelMethods
from stepwell.client.definitions import DefinitionMethods
from stepwell.client.events import EventMethods
from stepwell.client.external import ExternalTaskMethods
from stepwell.client.instances import InstanceMethods
from stepwell.client.lifecycle import LifecycleMethods
from stepwell.client.limits import LimitMethods
from stepwell.client.rulesets import RulesetMethods
from stepwell.client.schedules import ScheduleMethods
from stepwell.client.tokens import TokenMethods
from stepwell.client.upgrades import UpgradeMethods
from stepwell.client.webhooks import WebhookMethods

__all__ = ["DEFAULT_URL", "Client"]


class Client(
    DefinitionMethods,
    ChannelMethods,
    InstanceMethods,
    LifecycleMethods,
    UpgradeMethods,
    ExternalTaskMethods,
    EventMethods,
    RulesetMethods,
    ScheduleMethods,
    TokenMethods,
    WebhookMethods,
    LimitMethods,
):
    """A connection to one Stepwell server, which threads may share.

    `url` defaults to STEPWELL_URL and `token` to STEPWELL_TOKEN. `timeout_s` is how long the
    server may be silent. Only what is safe to repeat is tried again after a failure.
    """
