"""Run processes through the real transition rules, with no server and on a virtual clock."""

from stepwell.testing.errors import InvalidTest
from stepwell.testing.exploration import Exploration, Finding, explore
from stepwell.testing.exports import export_test
from stepwell.testing.files import Case, load_tests
from stepwell.testing.processes import Processes
from stepwell_engine.offline.results import Failure, Request, Result

__all__ = [
    "Case",
    "Exploration",
    "Failure",
    "Finding",
    "InvalidTest",
    "Processes",
    "Request",
    "Result",
    "explore",
    "export_test",
    "load_tests",
]
