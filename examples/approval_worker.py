"""Decides on the expenses of approval.yaml until Ctrl-C.

Run it with `python examples/approval_worker.py`. It reads STEPWELL_URL and STEPWELL_TOKEN.
"""

import stepwell

APPROVAL_LIMIT = 1_000
BUDGET = 10_000

worker = stepwell.Worker()


@worker.task("expense-approval", "approval")
def approve(task: stepwell.ClaimedTask) -> dict[str, bool]:
    amount = task.input["amount"]
    if amount > BUDGET:
        raise stepwell.TaskError("over_budget", f"{amount} is over the budget of {BUDGET}")
    approved = amount <= APPROVAL_LIMIT
    print(f"{amount} for {task.input['submitter']!r}: approved={approved}", flush=True)
    return {"approved": approved}


if __name__ == "__main__":
    worker.run()
