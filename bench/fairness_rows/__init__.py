"""The rows that fairness.py prints. A row is a function that takes a `Trial` and yields figures."""

from fairness_rows import growth, memory, snapshot, steps

ROWS = steps.ROWS | memory.ROWS | growth.ROWS | snapshot.ROWS
