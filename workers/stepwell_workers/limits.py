"""The operating system's limits on a server process."""

import resource

_OPEN_FILES = 65_536


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 is too low for a thousand calls or waiting requests."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
