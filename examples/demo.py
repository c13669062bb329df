"""Ship one order and cancel another, on a throwaway stack: `python examples/demo.py`."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shop import Shop

STEPWELL = [sys.executable, "-m", "stepwell"]
READY = "Stepwell is ready at "
ORDER = {
    "order_id": "A-1001",
    "card": "visa",
    "items": [{"sku": "tea", "quantity": 3}, {"sku": "mug", "quantity": 2}, {"sku": "kettle"}],
}
REGRETTED = {"order_id": "A-1002", "card": "visa", "items": [{"sku": "mug"}], "cool_off": "2d"}
# Without the user's settings, so that the demo cannot touch a real database or server.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("STEPWELL_", "GENROC_"))
}


@contextmanager
def open_shop() -> Iterator[Shop]:
    with Shop(0) as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()


@contextmanager
def start_stack(shop: Shop) -> Iterator[str]:
    """Yields the API's URL."""
    print("Starting Postgres, Redis, the API and the workers...", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="stepwell-demo-") as data_dir,
        subprocess.Popen(
            [*STEPWELL, "dev", "--port", "0", "--data-dir", data_dir],
            env={
                **ENVIRONMENT,
                "STEPWELL_CONFIG_GLOBAL_SHOP_URL": shop.url,
                "STEPWELL_LOG_LEVEL": "error",
            },
            stdout=subprocess.PIPE,
            text=True,
        ) as stack,
    ):
        try:
            ready = next((line for line in stack.stdout or () if line.startswith(READY)), None)
            if ready is None:
                sys.exit("The stack did not start.")
            print(ready, end="", flush=True)
            yield ready.removeprefix(READY).split()[0]
        finally:
            # A second Ctrl-C must not remove the data from under a database that is stopping.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.terminate()
            stack.communicate()


def stepwell(url: str, *arguments: str, capture: bool = False) -> str:
    """Show a command as one would type it, and run it. If it fails, so does the demo."""
    print(f"\n$ stepwell {shlex.join(arguments)}", flush=True)
    done = subprocess.run(
        [*STEPWELL, *arguments],
        env={**ENVIRONMENT, "STEPWELL_URL": url},
        stdout=subprocess.PIPE if capture else None,
        text=True,
    )
    if capture:
        print(done.stdout, end="", flush=True)
    if done.returncode != 0:
        sys.exit("The demo failed.")
    return done.stdout.strip() if capture else ""


def cancel_once_charged(url: str, shop: Shop) -> None:
    order_id = stepwell(url, "run", "order", "--input", json.dumps(REGRETTED), capture=True)
    deadline = time.monotonic() + 60
    while all(charge["order_id"] != REGRETTED["order_id"] for charge in shop.charges):
        if time.monotonic() > deadline:
            sys.exit("The demo failed: the second order was not charged.")
        time.sleep(0.1)
    stepwell(url, "cancel", order_id)
    stepwell(url, "logs", order_id, "--follow")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_shop() as shop, start_stack(shop) as url:
        stepwell(url, "apply", os.path.relpath(Path(__file__).with_name("order.yaml")))
        order_id = stepwell(url, "run", "order", "--input", json.dumps(ORDER), capture=True)
        stepwell(url, "logs", order_id, "--follow", "--recursive")
        stepwell(url, "get", order_id, "--wait")
        cancel_once_charged(url, shop)
    print(
        f"\nOne order completed, and one was cancelled and undone. The shop saw "
        f"{shop.reservations.total()} tries to reserve, {len(shop.charges)} charges, "
        f"{len(shop.parcels)} parcels, {len(shop.refunded)} refund and "
        f"{len(shop.released)} release of stock. Everything has stopped."
    )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. Everything has stopped.")
