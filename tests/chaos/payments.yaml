# Payments, fan-outs, approvals and signals. `input.order` names one order wherever it goes.
name: payment
input_schema: &order
  type: object
  properties: {bank: {type: string}, order: {type: string}, card: &secret {type: string, secret: true}}
  required: [bank, order]
config_schema: {type: object, properties: {bankKey: *secret}, required: [bankKey]}
tasks:
  - id: reserve
    action:
      type: fetch
      url: "${ input.bank }/reserve"
      body: {order: "$: input.order", card: "$: input.card", key: "$: config.bankKey"}
    on_error: &persist [{code: [pre.%, http.%], retry: {attempts: 100, delay: 50ms, factor: 1}}]
    switch: next
  - id: cool_off
    action: {type: delay, for: 300ms}
    switch: next
  - id: charge
    only_once: true
    action:
      type: fetch
      url: "${ input.bank }/charge"
      body: {order: "$: input.order"}
      result_schema: &receipt
        type: object
        properties: {receipt: {type: string}, mandate: *secret}
        required: [receipt]
    on_error:
      - {code: [pre.%], retry: {attempts: 100, delay: 50ms, factor: 1}}
      - {code: [only_once.interrupted, http.timeout, http.disconnected], goto: $look_up}
    switch: end
  - id: look_up
    action:
      type: fetch
      url: "${ input.bank }/close"
      body: {order: "$: input.order"}
      result_schema: *receipt
    on_error: *persist
    switch: end
output: "$: outputs.charge.receipt ?? outputs.look_up.receipt ?? 'no answer'"
---
name: batch
input_schema:
  type: object
  properties:
    bank: {type: string}
    order: {type: string}
    parts: {type: array, items: {type: string}}
    windowed: {type: boolean}
  required: [bank, order, parts, windowed]
tasks:
  - id: choose
    switch: [{case: input.windowed, goto: $few_at_a_time}, {goto: next}]
  - id: all_at_once
    action: &pay_parts
      type: child_list
      name: payment
      over: "$: map(input.parts, part => {bank: input.bank, order: part})"
      result_schema: {type: string}
    switch: end
  - id: few_at_a_time
    action: {<<: *pay_parts, concurrency: 2}
    switch: end
output: "$: outputs.all_at_once ?? outputs.few_at_a_time"
---
name: fragile
input_schema:
  type: object
  properties: {bank: {type: string}, order: {type: string}, card: {type: string, secret: true}}
  required: [bank, order]
tasks:
  - id: pay
    action: {type: child, name: payment, input: "$: input", result_schema: {type: string}}
    switch: next
  - id: book
    action: {type: fetch, url: "${ input.bank }/book", body: {order: "$: input.order"}}
    on_error: [{code: [pre.%, http.timeout, http.disconnected], retry: 100}]
    switch: end
output: "$: outputs.pay"
---
name: approval
tasks:
  - id: approve
    action: {type: external, result_schema: {type: string}}
    switch: next
  - id: dispatch
    only_once: true
    action: {type: external, result_schema: {type: string}}
    on_error: [{code: [external.lost], goto: end}]
    switch: end
output: {approve: "$: outputs.approve", dispatch: "$: outputs.dispatch ?? 'lost'"}
---
name: tally
tasks:
  - id: count
    action: {type: external, result_schema: {type: string}}
    output: "${ self.previous ?? '' }${ self.result } "
    switch: [{case: self.result == 'last', goto: end}, {goto: $count}]
output: "$: outputs.count"
