"""The servers' own log, on standard error."""

import logging

from stepwell_engine.settings import Settings


def configure_logging(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("stepwell").setLevel(settings.log_level.upper())
    # The pool would report every failed attempt to reconnect.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
