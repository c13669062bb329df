description: An instance is one run of a definition. Its secrets read `***` in every reply here.

fields:
  wait_ms: >-
    Holds the request until the instance settles or this time has passed. The answer is a 200 either
    way, so check `status`.

operations:
  start_instance:
    description: >-
      The reply comes once the instance is stored. Give an idempotency key, and the request can be
      sent again after a timeout or a 503 without starting a second instance.
    headers: [Idempotency-Key]
    fields:
      process: The process's name.
      version: Runs this version, whatever `channel` says.
      channel: Runs the version on this channel. The default is `latest`.
      input: Any JSON that fits the definition's `input_schema`.
      labels: Strings to find the instance by. They never change, and children do not get them.
      idempotency_key: The same request with this key answers for the first instance. All processes share the keys.
      Idempotency-Key: The same as `idempotency_key`. If both are given they must agree.
    body:
      process: refund
      input: &input {order: A-1042, amount_cents: 4200}
      labels: &labels {order: A-1042}
      idempotency_key: refund-A-1042
    replies:
      200:
        description: It is stored. With `wait_ms` the reply is the whole instance.
        schema: Started
        example: {id: &id 01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8, process: refund, version: 1, status: running}
    errors:
      404: ["No such process, version or channel.", there is no process "refunds"]
      409: [Another request has taken the key., the idempotency key belongs to another request]

  list_instances:
    description: An item has to pass every filter that is given. It has no `context`.
    fields:
      status: Keeps this status.
      error_code: Keeps this exact code.
      process: Keeps the instances of this process.
      version: Keeps this version.
      parent_id: Keeps the direct children of this instance.
      label: Keeps those with this `key:value`, which is split at the first colon. It may be repeated.
      sort: {description: The default is `created`., enum: [created, updated]}
    parameters: {status: running, label: ["order:A-1042"]}
    replies:
      200:
        description: A page of instances.
        schema: InstancePage
        example:
          items:
            - &summary
              id: *id
              process: refund
              version: 1
              status: running
              task: approve
              wait_state: external
              retry_count: 0
              labels: *labels
              created_at: "2031-05-04T12:00:00Z"
              updated_at: "2031-05-04T12:00:00Z"
          page: &page {size: 20, items_before: 0, items_after: 0, sort: created, order: desc}

  get_instance:
    description: It has settled once `status` is `completed`, `raised`, `failed` or `cancelled`.
    parameters: {id: *id}
    replies:
      200:
        description: The instance as it stands.
        schema: Instance
        example:
          <<: *summary
          context: {input: *input, outputs: {}, error: {}}
    errors: &unknown
      404: [No such instance., there is no instance "A-1042"]

  list_log:
    description: One instance's entries keep the order in which they happened.
    fields:
      level: Keeps exactly this level.
      recursive: Adds the entries of all descendants, merged by time.
      sort: {description: Entries are sorted by time., enum: [created]}
    parameters: {id: *id, order: asc}
    replies:
      200:
        description: A page of entries.
        schema: LogPage
        example:
          items:
            - time: "2031-05-04T12:00:00.123Z"
              instance: *id
              depth: 0
              level: info
              event: inst_created
              data: '{"order":"A-1042","amount_cents":4200}'
          page: {<<: *page, order: asc}
    errors: *unknown

  why:
    description: There is one entry for each reason, process and task, longest wait first.
    parameters: {id: *id}
    replies:
      200:
        description: The waits, which are none once the instance has settled.
        schema: Explanation
        example:
          status: running
          waits:
            - reason: external_unclaimed
              process: refund
              task: approve
              count: 1
              instance: *id
              since: "2031-05-04T12:00:00Z"
              detail: A caller has to claim this external task, or answer it.
          unread_signals: []
    errors: *unknown
