# What make_dump.py registers. A stored dump holds its own copy.
- name: pay
  input_schema: &payment
    type: object
    required: [ref]
    properties:
      ref: {type: string}
      amount: {type: number, default: 10.50}
      pin: {type: string, secret: true, default: pin-4711}
  config_schema: &bank
    type: object
    required: [bank]
    properties:
      bank: {type: string}
  tasks:
    - &send
      id: send
      action:
        type: fetch
        url: "${ config.bank }/${ input.ref }"
        body: {amount: "$: input.amount", pin: "$: input.pin"}
        result_schema: {type: string}
      on_error:
        - {code: [http.503], retry: {attempts: 1, delay: 1h}}
        - {code: [http.402], raise: {code: declined, message: The bank declined}}
      switch: end
  output: "v1 ${ outputs.send }"

- name: pay-once
  input_schema: *payment
  config_schema: *bank
  tasks:
    - <<: *send
      only_once: true
      on_error: [{code: [only_once.interrupted], goto: end}]
  output: "$: error.code ?? outputs.send"

- name: pay-paced
  input_schema: *payment
  config_schema: *bank
  tasks:
    - {<<: *send, rate_limit: {key: bank, calls: 1, per: 1h}}
  output: "$: outputs.send"

- name: pay-later
  input_schema: *payment
  config_schema: *bank
  tasks:
    - {id: note, output: "noted ${ input.ref }", switch: next}
    - {id: rest, action: {type: delay, for: 1d}, switch: next}
    - *send
  output: ["$: outputs.note", "$: outputs.send"]

- name: batch
  input_schema:
    type: object
    required: [payments, width]
    properties:
      payments: {type: array, items: *payment}
      width: {type: integer}
  tasks:
    - id: each
      action:
        type: child_list
        name: pay
        over: "$: input.payments"
        concurrency: "$: input.width"
        result_schema: {type: string}
      switch: end
  output: "$: outputs.each"

- name: ask
  input_schema: &anything {}
  tasks:
    - &ask
      id: ask
      action: {type: external, input: {about: "$: input"}, result_schema: {type: string}}
      on_error: [{goto: end}]
      switch: end
  output: &answer "$: error.code ?? outputs.ask"

- {name: ask-once, input_schema: *anything, tasks: [{<<: *ask, only_once: true}], output: *answer}

- name: ask-until
  input_schema: {type: integer}
  tasks: [{<<: *ask, timeout: {until: "$: input"}}]
  output: *answer

- name: score
  tasks:
    - id: score
      action: {type: rules, name: points, input: {data: {}}, result_schema: {}}
      switch: end
  output: "$: outputs.score"
