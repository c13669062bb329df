"""What the API and a worker do first, before they import anything else."""

import gc
import os
import sys
from importlib import import_module, metadata


def patch_standard_library() -> None:
    """Apply gevent's patches. If ssl or psycopg were imported first, they would block."""
    # Loading makes many objects, and so do steps. Neither makes many cycles.
    gc.set_threshold(20_000)
    # Tracking would cost more than a small step itself.
    os.environ.setdefault("GEVENT_TRACK_GREENLET_TREE", "0")
    from gevent import monkey

    # gevent looks for plug-ins 25 times, and each look would read every installed package.
    search = metadata.entry_points
    metadata.entry_points = search().select
    try:
        monkey.patch_all()
    finally:
        metadata.entry_points = search
    _import_redis_alone()


def _import_redis_alone() -> None:
    """Keep redis-py from loading OpenTelemetry's SDK, for metrics that are never turned on."""
    if "opentelemetry" not in sys.modules:
        sys.modules["opentelemetry"] = None  # type: ignore[assignment]
        try:
            import_module("redis")
        finally:
            del sys.modules["opentelemetry"]
