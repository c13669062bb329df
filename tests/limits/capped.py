"""Caps on memory and CPU time that only a runaway meets."""

import resource

import psutil

MIB = 2**20
MEMORY_BYTES = 1024 * MIB
CPU_SECONDS = 120


def cap(pid=0):
    """Data rather than address space, of which each thread reserves much and uses little."""
    resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def family(process):
    return {process.pid} | {child.pid for child in psutil.Process(process.pid).children(True)}


def cap_family(process):
    pids = family(process)
    for pid in pids:
        cap(pid)
    return pids
