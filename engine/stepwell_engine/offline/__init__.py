"""Runs processes through the state machine in memory, on a virtual clock and with no I/O."""
