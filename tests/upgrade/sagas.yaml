# What sagas.py registers. A stored dump holds its own copy.
- name: saga
  input_schema: &order
    type: object
    required: [ref]
    properties:
      ref: {type: string}
  config_schema: &bank
    type: object
    required: [bank]
    properties:
      bank: {type: string}
  vars_schema:
    properties:
      passed: {type: integer, default: 0}
  tasks:
    - id: reserve
      action: {type: fetch, url: "${ config.bank }/${ input.ref }-reserve"}
      set: {passed: "$: vars.passed + 1"}
      undo:
        action: {type: fetch, url: "${ config.bank }/${ input.ref }-release"}
      switch: next
    - id: charge
      only_once: true
      action: {type: fetch, url: "${ config.bank }/${ input.ref }-charge"}
      set: {passed: "$: vars.passed + 1"}
      switch: end
  output: "$: vars.passed"
  on_end:
    action: {type: fetch, url: "${ config.bank }/${ input.ref }-${ ending.status }"}

- name: saga-batch
  input_schema: *order
  tasks:
    - id: each
      action: {type: child_list, name: saga, over: ["$: input"], join: settled}
      switch: end
  output: "$: map(outputs.each, child => child.status)"

- name: locked
  input_schema: *order
  config_schema: *bank
  priority: high
  lock: {key: seller}
  tasks:
    - id: send
      action: {type: fetch, url: "${ config.bank }/${ input.ref }-send"}
      switch: end

- name: settle
  input_schema: *order
  tasks:
    - id: settled
      action:
        type: external
        event: {name: settled, key: "$: input.ref"}
        result_schema: {type: string}
      switch: end
  output: "$: outputs.settled"

- name: approve
  input_schema: *order
  config_schema: *bank
  tasks:
    - id: approve
      action: {type: external, assignee: finance}
      notify:
        every: 1d
        times: 2
        action:
          type: fetch
          url: "${ config.bank }/${ input.ref }-notice-${ wait.count }"
          body: {link: "$: wait.url"}
      output: {by: "$: self.actor"}
      switch: end
  output: "$: outputs.approve.by"

- name: timed
  input_schema: *order
  timeout: 1h
  tasks:
    - {id: wait, action: {type: external}, switch: end}
