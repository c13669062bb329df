"""What routes work with."""

from dataclasses import dataclass, field

from flask import current_app

from stepwell_api.grouping import StartBatcher
from stepwell_api.scraping import Scraper
from stepwell_api.sharing import JoinedReads
from stepwell_api.waiters import Waiters
from stepwell_engine.engine import Engine
from stepwell_engine.operations.activity import ActivityCounter
from stepwell_engine.operations.webhook_deliveries import HookReceiver
from stepwell_workers.shared.trouble_watcher import TroubleWatcher

EXTENSION = "stepwell"


@dataclass(frozen=True, slots=True)
class Services:
    engine: Engine
    waiters: Waiters
    scraper: Scraper
    starts: StartBatcher
    public_url: str | None
    hooks: HookReceiver
    watcher: TroubleWatcher
    explanations: JoinedReads = field(default_factory=JoinedReads)
    activity: ActivityCounter = field(default_factory=ActivityCounter)


def services() -> Services:
    """Return the services of the app that is serving this request."""
    found: Services = current_app.extensions[EXTENSION]
    return found
