# Work that is undone. Each `/do` has an effect at the bank, and gives the ticket that undoes it.
- name: leg
  input_schema:
    type: object
    properties:
      bank: {type: string}
      order: {type: string}
      part: {type: integer}
      commits: {type: boolean}
    required: [bank, order, part, commits]
  vars_schema: &vars
    properties:
      lap: {type: integer, default: 0}
      winner: {type: integer, default: -1}
  tasks:
    - &open
      id: open
      action: &do
        type: fetch
        url: "${ input.bank }/do"
        body: &about
          order: "$: input.order"
          part: "$: input.part"
          instance: "$: instance.id"
          task: "$: task.id"
          key: "$: task.key"
          lap: "$: vars.lap"
          winner: "$: vars.winner"
        result_schema: {type: object, properties: {ticket: {type: string}}, required: [ticket]}
      on_error:
        - &persist
          code: [pre.%, http.5%, http.timeout, http.disconnected]
          retry: &often {attempts: 100, delay: 50ms, factor: 1}
      undo: &undo
        action:
          type: fetch
          url: "${ input.bank }/undo"
          body: {ticket: "$: self.result.ticket", version: 1}
        retry: *often
      switch: &maybe_commit [{case: input.commits, goto: $seal}, {goto: $pay}]
    - &seal
      id: seal
      action: *do
      only_once: true
      commit: true
      on_error: &until_sent [{code: [pre.%], retry: *often}]
      switch: next
    - &pay
      id: pay
      action: *do
      only_once: true
      on_error: *until_sent
      undo: {<<: *undo, only_once: true}
      switch: next
    - &check
      id: check
      action: {type: fetch, url: "${ input.bank }/check", body: *about}
      on_error: [*persist, {code: [http.402], raise: {code: declined, message: The bank declined.}}]
      switch: end
  output: &paid "$: outputs.pay.ticket"

- name: saga
  input_schema: &plan
    type: object
    properties:
      bank: {type: string}
      order: {type: string}
      part: {type: integer}
      commits: {type: boolean}
      laps: {type: integer}
      join: {type: string}
      window: {type: integer}
      legs:
        type: array
        items:
          type: object
          properties: {part: {type: integer}, commits: {type: boolean}}
          required: [part, commits]
    required: [bank, order, part, commits, laps, join, window, legs]
  tasks:
    - {<<: *open, switch: next}
    - <<: *open
      id: lap
      set: {lap: "$: vars.lap + 1"}
      switch: [{case: vars.lap < input.laps, goto: $lap}, {goto: next}]
    - id: rest
      action: {type: delay, for: 300ms}
      switch:
        - {case: input.join == 'fail_fast', goto: $fail_fast}
        - {case: input.join == 'settled', goto: $settled}
        - {case: input.join == 'first', goto: $first}
        - {goto: $all}
    - id: all
      action: &legs
        type: child_list
        name: leg
        over: "$: map(input.legs, leg => {bank: input.bank, order: input.order, part: leg.part, commits: leg.commits})"
        concurrency: "$: input.window"
        result_schema: {type: string}
      switch: *maybe_commit
    - {id: fail_fast, action: {<<: *legs, join: fail_fast}, switch: *maybe_commit}
    - {id: settled, action: {<<: *legs, join: settled}, switch: *maybe_commit}
    - id: first
      action: {<<: *legs, join: first}
      set: {winner: "$: self.result.index"}
      switch: *maybe_commit
    - *seal
    - *pay
    - *check
  vars_schema: *vars
  output: *paid
  on_end:
    action:
      type: fetch
      url: "${ input.bank }/ended"
      body: {instance: "$: instance.id", status: "$: ending.status"}
    retry: *often

# It always times out: sometimes in the middle of its saga, and sometimes after it.
- name: hurried
  timeout: 1200ms
  input_schema: *plan
  vars_schema: *vars
  tasks:
    - {<<: *open, switch: next}
    - {id: saga, action: &saga {type: child, name: saga, input: "$: input"}, switch: next}
    - {id: dawdle, action: {type: delay, for: 1h}, switch: end}

- name: careful
  on_failure: hold
  input_schema: *plan
  vars_schema: *vars
  tasks:
    - {<<: *open, switch: next}
    - {id: saga, action: *saga, switch: end}
