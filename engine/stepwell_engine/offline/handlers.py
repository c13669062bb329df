"""A run in which outside workers' real handlers give outcomes, and may crash."""

from dataclasses import replace
from datetime import UTC

from stepwell_engine.machine import http
from stepwell_engine.machine.actions.external import BadAnswer, error_answer, result_answer
from stepwell_engine.offline.commands import TimedCommand
from stepwell_engine.offline.library import Library
from stepwell_engine.offline.memory import Node
from stepwell_engine.offline.outcomes import Handled, Job, Outcome, Resolution
from stepwell_engine.offline.results import Endless, Failure, Result
from stepwell_engine.offline.scenario import Scenario
from stepwell_engine.offline.simulation import Simulation
from stepwell_schema.definition import External
from stepwell_schema.time import parse_duration
from stepwell_schema.values import Json, dumps

LEASE = parse_duration("30s")
"""How long a task stays claimed after its handler crashed: a worker's default."""
MAX_CLAIMS = 10
"""After so many crashes a wait is not offered again, so that the run ends."""

_MAX_CRASHES_SHOWN = 3


class Crash(Exception):
    """A handler ended with neither a result nor a declared error. The text says how."""


def crash_report(crashes: list[str]) -> list[str]:
    """Return what a failed test says of the crashes, since they are its likely cause."""
    return list(dict.fromkeys(crashes))[:_MAX_CRASHES_SHOWN]


class HandlerSimulation(Simulation):
    def __init__(self, library: Library, scenario: Scenario, max_tasks: int | None = None) -> None:
        super().__init__(library, scenario, max_tasks)
        self._crashes: list[str] = []
        self._paused_offers: list[tuple[Node, int]] = []

    def run(self) -> Result:
        try:
            return super().run()
        except Failure as failure:
            if self._crashes and not isinstance(failure, Endless):
                failure.args = ("\n".join([str(failure), *crash_report(self._crashes)]),)
            raise

    def result(self) -> Result:
        return replace(super().result(), crashes=self._crashes)

    def _attempt(self, node: Node, body: Json, sent: http.Request | None = None) -> Outcome | None:
        outcome = super()._attempt(node, body, sent)
        if not isinstance(outcome, Handled):
            return outcome
        try:
            return Resolution(self._handle(node, outcome, body), outcome.after, is_claimed=True)
        except Crash as crash:
            task = f"{dumps(node.instance.task)} of {dumps(node.instance.process)}"
            self._crashes.append(f"the handler of task {task} crashed:\n{crash}")
            return Resolution(None, LEASE)

    def _handle(self, node: Node, handled: Handled, body: Json) -> str:
        """Call the handler, and return the JSON text of its answer."""
        instance = node.instance
        action = self._definition_of(instance).all_tasks[instance.task].action
        assert instance.wait and isinstance(action, External)
        answer = handled.work(Job(instance, instance.wait, action, body))
        try:
            if "code" in answer:
                code, message = str(answer["code"]), str(answer["message"])
                return error_answer(action, code, message, answer["data"])
            return result_answer(action, answer["result"])
        except BadAnswer as refusal:
            raise Crash(f"the task refuses its outcome: {refusal}") from None

    def _await_answer(self, node: Node) -> None:
        crashes = len(self._crashes)
        super()._await_answer(node)
        wait = node.instance.wait
        only_once = self._definition_of(node.instance).all_tasks[node.instance.task].only_once
        if len(self._crashes) > crashes and wait and not only_once and wait.claims < MAX_CLAIMS:
            self._plan(node, LEASE.after(self._now, UTC), self._offer_again, wait.number)

    def _offer_again(self, node: Node, wait: int) -> None:
        instance = node.instance
        if not instance.wait or instance.wait.number != wait:
            return
        if instance.status in ("pausing", "paused"):
            self._paused_offers.append((node, wait))
        elif instance.status in ("running", "undoing"):
            self._await_answer(node)

    def _send(self, command: TimedCommand) -> None:
        super()._send(command)
        while self._paused_offers:
            node, wait = self._paused_offers.pop(0)
            self._plan(node, self._now, self._offer_again, wait)
