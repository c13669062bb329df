"""The operating system's limits on a server process."""

import resource
from contextlib import suppress


def allow_open_files(wanted: int) -> int:
    """Raise the soft limit, usually 1,024, toward `wanted`, and return how many are allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        return raised
    return soft
