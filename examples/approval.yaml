# To try it:
#   stepwell apply examples/approval.yaml
#   stepwell run expense-approval --set amount=420 --set submitter=alice
#   stepwell tasks
#   stepwell resolve TOKEN --set approved=true     # or: python examples/approval_worker.py
name: expense-approval
description: A person or a worker approves an expense. If nobody answers in time, a manager is asked.
$defs:
  decision:
    type: object
    required: [approved]
    properties:
      approved: {type: boolean, title: "Do you approve this expense?"}
input_schema:
  type: object
  required: [amount, submitter]
  properties:
    amount: {type: number, minimum: 0}
    submitter: {type: string, description: Who spent the money.}
    escalate_after:
      type: string
      title: Ask a manager after
      description: A duration, such as 4h or 2d.
      pattern: "^[1-9][0-9]*(ms|s|m|h|d|w)$"
      default: 1d
tasks:
  - id: approval
    description: Decide whether this expense is paid back.
    action:
      type: external
      input: {amount: "$: input.amount", submitter: "$: input.submitter"}
      result_schema: {$ref: "#/$defs/decision"}
      raises: {over_budget: null}
    timeout: "$: input.escalate_after"
    on_error:
      - code: [external.timeout]
        goto: $manager_approval
      - code: [over_budget]
        raise: {code: over_budget, message: "${ error.message }"}
    switch: end

  - id: manager_approval
    description: Nobody decided on this expense in time, so it is up to a manager.
    action:
      type: external
      input: {amount: "$: input.amount", submitter: "$: input.submitter"}
      result_schema: {$ref: "#/$defs/decision"}
    timeout: 7d
    on_error:
      - code: [external.timeout]
        raise: {code: unanswered, message: "Nobody decided on the expense of ${ input.submitter }"}
    switch: end
output:
  approved: "$: outputs.approval.approved ?? outputs.manager_approval.approved"
  escalated: "$: outputs.manager_approval != null"
