# stepwell test examples/approval.test.yaml
definitions: [approval.yaml]
tests:
  - name: an expense is approved
    process: expense-approval
    input: {amount: 420, submitter: u-17}
    outcomes:
      approval: [{result: {approved: true}}]
    expect:
      status: completed
      path: [approval]
      output: {approved: true, escalated: false}

  - name: an expense over the budget raises
    process: expense-approval
    input: {amount: 50000, submitter: u-17}
    outcomes:
      approval: [{error: over_budget}]
    expect:
      status: raised
      error_code: over_budget
      path: [approval]

  - name: an unanswered expense goes to a manager, who refuses it
    process: expense-approval
    input: {amount: 75.50, submitter: u-17, escalate_after: 50ms}
    outcomes:
      approval: [{error: external.timeout}]
      manager_approval: [{result: {approved: false}}]
    expect:
      status: completed
      path: [approval, manager_approval]
      output: {approved: false, escalated: true}

  # The clock is virtual, so these two take no longer than the others.
  - name: after 30 days of silence a manager takes two more to approve
    process: expense-approval
    input: {amount: 420, submitter: u-17, escalate_after: 30d}
    outcomes:
      approval: [{error: external.timeout}]
      manager_approval: [{after: 2d, result: {approved: true}}]
    expect:
      status: completed
      elapsed: 32d
      path: [approval, manager_approval]
      output: {approved: true, escalated: true}

  - name: nobody answers for a day and then a week
    process: expense-approval
    input: {amount: 420, submitter: u-17}
    outcomes:
      approval: [{error: external.timeout}]
      manager_approval: [{error: external.timeout}]
    expect:
      status: raised
      error_code: unanswered
      elapsed: 8d
      path: [approval, manager_approval]

  - name: an expense is withdrawn while the manager has it, and a late approval is refused
    process: expense-approval
    input: {amount: 420, submitter: u-17}
    commands:
      - {at: 2d, do: cancel}
      - {at: 3d, do: signal, task: manager_approval, result: {approved: true}, refused: cancelled}
    expect:
      status: cancelled
      elapsed: 2d
      path: [approval, manager_approval]
