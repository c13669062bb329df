"""The Celery settings that workers and Flower must agree on."""

import os

from celery import Celery

from stepwell_workers.shared import broker


def celery_app(redis_url: str) -> Celery:
    # These would outrank the settings below, and are meant for some other Celery app.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app = Celery("stepwell")
    app.conf.update(
        broker_url=broker.broker_url(redis_url),
        broker_use_ssl=broker.broker_ssl(redis_url),
        broker_transport_options=dict(broker.TRANSPORT_OPTIONS),
    )
    return app
