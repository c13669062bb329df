"""A script that installs one conda-forge package: `fetch.py SPEC PREFIX DOWNLOADS`.

It runs as a process of its own, so that the installer's threads and memory go when it is done.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(spec: str, prefix: Path, downloads: Path) -> None:
    records = await solve(
        ["conda-forge"],
        [spec],
        gateway=Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(
        records,
        prefix,
        cache_dir=downloads / "packages",
        execute_link_scripts=False,
        show_progress=True,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(fetch(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except Exception as error:  # rattler's errors share no base class
        print(error, file=sys.stderr, flush=True)
        status = 1
    # The installer's native threads can crash an interpreter that is shutting down.
    os._exit(status)
