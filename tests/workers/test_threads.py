"""Each test runs a program of its own, since gevent must patch before anything else loads."""

import subprocess
import sys
from textwrap import dedent

PRELUDE = """
from gevent import monkey
monkey.patch_all()
import logging, threading, time, types, gevent
from stepwell_workers.shared.logs import configure_logging
from stepwell_workers.shared.threads import *

def all_of(greenlets):
    gevent.joinall(greenlets, raise_error=True)
    return [greenlet.value for greenlet in greenlets]
"""


def run(program):
    command = [sys.executable, "-c", PRELUDE + dedent(program)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 0, ended.stderr
    return ended


def test_runs_past_the_limit_wait_their_turn_and_hold_up_no_other_work():
    ended = run("""
        gate, begun = monkey.get_original("_thread", "allocate_lock")(), []
        gate.acquire()
        def block():
            begun.append(1)
            with gate:
                return 1
        runs = [gevent.spawn(in_rules_thread, block) for _ in range(30)]
        while len(begun) < MAX_RULE_RUNS_AT_ONCE:
            gevent.sleep(0.01)
        print(in_native_thread(lambda: len(begun)))
        gate.release()
        print(sum(all_of(runs)))
    """)
    assert ended.stdout.split() == ["8", "30"]


def test_an_error_reaches_the_caller_and_is_not_printed():
    ended = run("""
        for offload in (in_native_thread, in_rules_thread):
            try:
                offload(lambda: 1 / 0)
            except ZeroDivisionError:
                print("caught")
    """)
    assert (ended.stdout.split(), ended.stderr) == (["caught", "caught"], "")


def test_threads_and_greenlets_can_log_at_once():
    ended = run("""
        configure_logging(types.SimpleNamespace(log_level="info", log_format="text"))
        def chatter():
            for _ in range(300):
                logging.getLogger("stepwell.rules").info("a line")
        threads = [gevent.spawn(in_rules_thread, chatter) for _ in range(16)]
        all_of([*threads, gevent.spawn(chatter)])
    """)
    assert ended.stderr.count("stepwell.rules: a line\n") == 17 * 300
