"""Stepwell, a durable process engine. Start with `Client`, and `Worker` for external tasks."""

from typing import TYPE_CHECKING

try:
    import stepwell_client
    from stepwell_client import __all__ as __all__
except ImportError as error:
    if error.name == "stepwell_client":
        error.add_note(
            "Removing stepwell-client also removes files that stepwell needs. "
            "Install stepwell again, with --force-reinstall."
        )
    raise

if TYPE_CHECKING:
    from stepwell_client import *  # noqa: F403
else:
    # Importing `*` would load the names that the client puts off until they are used.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(stepwell_client, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
