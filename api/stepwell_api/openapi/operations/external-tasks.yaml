description: An external task waits until an outside worker or a person answers it.

fields:
  worker_id: A name that the worker picks for itself.
  lease_ms: How long the claims hold, counted from now. Absent or 0 gives 30,000.
  process: Keeps the tasks of this process.
  version: Keeps the tasks of this version.
  task: Keeps the tasks with this id.
  result: Any JSON that fits the task's `result_schema`.
  error: A failure, in place of `result`.
  error.code: One of the codes in the task's `raises`.
  error.message: What went wrong, for people.
  error.data: Any JSON that fits the code's schema.
  idempotency_key: The same signal with this key counts once per instance, and gets the first reply.
  Idempotency-Key: The same as `idempotency_key`. If both are given they must agree.

operations:
  list_tasks:
    description: An item's token resolves the task unless a claim on it is live.
    fields:
      sort: {description: Tasks are sorted by when they began to wait., enum: [updated]}
      masked: Shows `***` for the secrets in each task's input.
    parameters: {process: refund}
    replies:
      200:
        description: A page of tasks.
        schema: ExternalTaskPage
        example:
          items:
            - <<: &task
                process: refund
                version: 1
                task: approve
                external_input: &input {order: A-1042, amount_cents: 4200}
                result_schema: {type: object, properties: {approved: {type: boolean}}, required: [approved]}
                raises: {ledger_closed: null}
                waiting_since: "2031-05-04T12:00:00Z"
              token: 01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8.1
              task_id: approve
              input: *input
          page: {size: 20, items_before: 0, items_after: 0, sort: updated, order: desc}

  claim:
    description: >-
      A task whose lease runs out is offered again. An `only_once` task gets `external.lost` instead.
    fields:
      limit: The most tasks to take. Absent or 0 gives 1.
      wait_ms: How long to wait for a first task.
    body: {worker_id: desk-1, process: refund, lease_ms: 60000}
    replies:
      200:
        description: The tasks that were granted, which may be none.
        schema: Claims
        example:
          items:
            - <<: *task
              token: &token 01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8.1.1
              claimed_by: desk-1
              claim_expires: "2031-05-04T12:01:05Z"
          renew_before_ms: 20000

  renew:
    description: Stop the work of each claim that is `lost` or `cancelled`.
    fields:
      tokens: Tokens that claims gave to this worker.
    body: {worker_id: desk-1, tokens: [*token], lease_ms: 60000}
    replies:
      200:
        description: Each token is in one of the three lists.
        schema: Renewal
        example: {renewed: [*token], lost: [], cancelled: [], renew_before_ms: 20000}

  release:
    description: The task is offered again, even if it is `only_once`.
    fields:
      token: The token that the claim gave.
    body: {token: *token}
    replies:
      200: {description: The claim is over., schema: Released, example: {released: true}}
    errors:
      409: [The claim is no longer current., the token names no claim]

  report_crash:
    description: The claim is left to expire, since its work may be half done. Only its first report counts.
    fields:
      token: The token that the claim gave.
      message: What went wrong. Secrets are masked, and the first 1,000 bytes are kept.
    body: {token: *token, message: "KeyError: 'iban'"}
    replies:
      200: {description: It is in the log., schema: Reported, example: {reported: true}}
    errors:
      409: [The claim is no longer current., the token names no claim]

  resolve:
    description: An outcome that does not fit the task is a 400, and the task goes on waiting.
    fields:
      token: The token that a claim or the list gave.
    body: {token: *token, result: {approved: true}}
    replies:
      200: {description: The outcome is stored., schema: Resolved, example: {resolved: true}}
    errors:
      404: [No such instance., there is no instance "01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b9"]
      409: ["The wait is over, or the claim is another's.", the instance is cancelled]

  signal:
    description: It needs no token, which suits a webhook that may come before the task waits.
    headers: [Idempotency-Key]
    fields:
      instance_id: The instance's id.
      task: The id of an external task of its definition.
    body: {instance_id: &id 01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8, task: approve, result: {approved: true}}
    replies: &signalled
      200:
        description: The outcome is stored.
        schema: Signalled
        example: {delivered: true, buffered: false}
    errors: &refused
      404: [No such instance or task., version 1 of "refund" has no task "review"]
      409:
        - >-
          The instance takes no more outcomes or can no longer reach the task, its buffer of signals is
          full, or another signal has taken the key.
        - the instance is completed

  signal_instance:
    description: Here the instance is named in the path, and the task by `task_id`.
    headers: [Idempotency-Key]
    fields:
      task_id: The id of an external task of its definition.
    parameters: {id: *id}
    body: {task_id: approve, error: {code: ledger_closed, message: The books for April are closed.}}
    replies: *signalled
    errors: *refused
