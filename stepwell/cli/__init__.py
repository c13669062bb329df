"""The `stepwell` command.

To add a command, write it in the module of its topic under `@main.command()`, and name it in
`root.SECTIONS`. `options.with_client` gives it a `Client`, and `terminal` prints safely. Import
anything heavy inside the command, so that `--help` stays quick and loads no server code.
"""

import atexit
import gc

from stepwell.cli import (  # noqa: F401 (importing a module adds its commands)
    channels,
    completion,
    definitions,
    diff,
    events,
    explore,
    export,
    instances,
    lifecycle,
    limits,
    logs,
    project,
    restored,
    rules,
    schedules,
    servers,
    supply,
    tasks,
    test,
    tokens,
    upgrade,
    webhooks,
    why,
)
from stepwell.cli.root import main as main

# Python's last garbage collections take a tenth of a short command's time, to free memory that
# the system is about to take back.
atexit.register(gc.freeze)
