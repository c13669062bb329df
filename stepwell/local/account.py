"""Who Postgres runs as. It refuses root, so under root it runs as `nobody`."""

import os
import pwd
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from stepwell_engine.errors import SetupError

# No account is in this group. That keeps other processes of `nobody` out of the server's /proc.
_UNUSED_GROUP = 65_432


def is_root() -> bool:
    return os.geteuid() == 0


def postgres_identity() -> dict[str, Any]:
    """Options for `subprocess.Popen`."""
    if not is_root():
        return {}
    return {"user": _nobody(), "group": _UNUSED_GROUP, "extra_groups": []}


class Handover:
    """Lends directories to Postgres without opening up the folders that they are in.

    `nobody` cannot walk through a private parent such as root's home, but it can start from an
    open directory that it inherits, which Linux names /proc/self/fd/N.
    """

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.descriptors: list[int] = []

    def lend(self, directory: Path) -> str:
        """The path by which Postgres reaches the directory."""
        if not is_root():
            return str(directory)
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        self._cleanup.callback(os.close, descriptor)
        self.descriptors.append(descriptor)
        if os.fstat(descriptor).st_uid != _nobody():
            # A data directory that root copied or unpacked is root's throughout.
            for path in [*directory.rglob("*"), directory]:
                os.lchown(path, _nobody(), _UNUSED_GROUP)
        return f"/proc/self/fd/{descriptor}"


def _nobody() -> int:
    advice = "Run this as a normal user, or set STEPWELL_DATABASE_URL and STEPWELL_REDIS_URL."
    if sys.platform != "linux":
        raise SetupError(f"Postgres does not run as root. {advice}")
    try:
        return pwd.getpwnam("nobody").pw_uid
    except KeyError:
        raise SetupError(
            f"Postgres does not run as root, and there is no user `nobody`. {advice}"
        ) from None
