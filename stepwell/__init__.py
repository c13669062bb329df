"""Stepwell, a durable process engine. Start with `Client`, and `Worker` for external tasks."""

try:
    from stepwell_client import *  # noqa: F403
    from stepwell_client import __all__ as __all__
except ImportError as error:
    if error.name == "stepwell_client":
        error.add_note(
            "Removing stepwell-client also removes files that stepwell needs. "
            "Install stepwell again, with --force-reinstall."
        )
    raise
