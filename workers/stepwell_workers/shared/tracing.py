"""Turns the export of spans on, if the standard `OTEL_*` variables ask for it."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from stepwell_engine.tracing import Exporter

logger = logging.getLogger("stepwell.tracing")


@contextmanager
def span_exporter(service_name: str) -> Iterator[Exporter | None]:
    """Give an exporter or None, and send its last spans at the end. Enter it after any fork."""
    if not is_asked_for(os.environ):
        yield None
        return
    try:
        # Imported here, so that a server that exports nothing pays nothing. The SDK reads some
        # variables as it is imported.
        from stepwell_workers.shared.otlp import OtlpExporter

        exporter = OtlpExporter(service_name)
    except Exception as error:
        # Its text may quote a variable, and some of those hold credentials.
        logger.warning("spans are not exported: check the OTEL_* variables", exc_info=error)
        yield None
        return
    with closing(exporter):
        yield exporter


def is_asked_for(environ: Mapping[str, str]) -> bool:
    """Say whether to export. What cannot be served gets a warning, and does not stop the server."""

    def read(*names: str) -> str:
        return next(filter(None, (environ.get(name, "").strip().lower() for name in names)), "")

    endpoint = read("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
    exporters = read("OTEL_TRACES_EXPORTER") or ("otlp" if endpoint else "none")
    protocol = read("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    if read("OTEL_SDK_DISABLED") == "true" or exporters == "none":
        return False
    if "otlp" not in map(str.strip, exporters.split(",")):
        remedy = "set OTEL_TRACES_EXPORTER to otlp"
    elif protocol not in ("", "http/protobuf"):
        remedy = "set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, and use the HTTP port"
    elif endpoint and not endpoint.startswith(("http://", "https://")):
        remedy = "begin the OTLP endpoint with http:// or https://"
    else:
        return True
    logger.warning("spans are not exported: %s", remedy)
    return False
