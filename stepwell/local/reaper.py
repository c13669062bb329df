"""A script that cleans up after the process that started it, even after a `kill -9`.

Each line of standard input is JSON that says what there is to clean up, and replaces the line
before. The input ends when the writer dies, on any Unix and whichever thread started us.
"""

import json
import os
import shutil
import sys
from collections import deque
from contextlib import suppress

if __name__ == "__main__":
    for line in deque(sys.stdin, maxlen=1):
        leftovers = json.loads(line)
        for group, signal_number in leftovers["groups"]:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal_number)
        for directory in leftovers["directories"]:
            shutil.rmtree(directory, ignore_errors=True)
