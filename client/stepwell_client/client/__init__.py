"""`stepwell.Client`: the HTTP API as methods, with one module for each topic."""

from stepwell_client.client.base import DEFAULT_URL
from stepwell_client.client.channels import ChannelMethods
from stepwell_client.client.definitions import DefinitionMethods
from stepwell_client.client.events import EventMethods
from stepwell_client.client.external import ExternalTaskMethods
from stepwell_client.client.instances import InstanceMethods
from stepwell_client.client.lifecycle import LifecycleMethods
from stepwell_client.client.limits import LimitMethods
from stepwell_client.client.rulesets import RulesetMethods
from stepwell_client.client.schedules import ScheduleMethods
from stepwell_client.client.tokens import TokenMethods
from stepwell_client.client.upgrades import UpgradeMethods
from stepwell_client.client.webhooks import WebhookMethods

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
