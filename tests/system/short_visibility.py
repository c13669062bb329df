"""Runs a worker whose broker delivers a message again two seconds after it was read."""

import sys

from stepwell_workers.__main__ import main  # isort: skip (it patches the standard library)

from kombu.transport.redis import QoS

from stepwell_workers.shared import broker

restore = QoS.restore_by_tag


def restore_aloud(*arguments):
    print("delivering again", file=sys.stderr, flush=True)
    restore(*arguments)


if __name__ == "__main__":
    # Without the second, kombu tracks no message, and the timeout would mean nothing.
    broker.TRANSPORT_OPTIONS.update(visibility_timeout=2, ack_emulation=True)
    QoS.restore_by_tag = restore_aloud
    sys.exit(main())
