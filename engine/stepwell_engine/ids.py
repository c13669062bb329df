"""Instance ids."""

import os
import time


def new_id() -> str:
    """A version 7 UUID. Ids made together sort together, which keeps index writes on hot pages."""
    stamp, noise = f"{time.time_ns() // 1_000_000:012x}", os.urandom(10).hex()
    variant = "89ab"[int(noise[3], 16) % 4]
    return f"{stamp[:8]}-{stamp[8:]}-7{noise[:3]}-{variant}{noise[4:7]}-{noise[7:19]}"
