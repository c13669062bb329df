# Waits for events. They tell the shop which event they got, remind it meanwhile, and say how they ended.
- name: checkout
  input_schema: &input
    type: object
    properties: {bank: {type: string}, order: {type: string}, patience_ms: {type: integer}}
    required: [bank, order, patience_ms]
  tasks:
    # Its undo tells of an event that a cancel would otherwise use up unseen.
    - id: paid
      action: &wait
        type: external
        event: {name: [card.paid, cash.paid], key: "$: input.order"}
        result_schema: {type: string}
      timeout: "$: input.patience_ms"
      notify: &remind
        every: 1s
        action:
          type: fetch
          url: "${ input.bank }/remind"
          body: {instance: "$: instance.id", count: "$: wait.count"}
        retry: &often {attempts: 100, delay: 50ms, factor: 1}
      undo:
        action:
          type: fetch
          url: "${ input.bank }/refund"
          body: {instance: "$: instance.id", event: "$: self.result"}
        retry: *often
      on_error: &give_up [{code: [external.timeout], raise: {code: unpaid, message: Nobody paid.}}]
      output: "$: self.result"
      switch: next
    - &ship
      id: ship
      action:
        type: fetch
        url: "${ input.bank }/ship"
        body: {instance: "$: instance.id", order: "$: input.order", event: "$: outputs.paid"}
      on_error: [{code: [pre.%, http.5%, http.timeout, http.disconnected], retry: *often}]
      switch: end
  output: "$: outputs.paid"
  on_end: &tell
    action:
      type: fetch
      url: "${ input.bank }/ended"
      body:
        instance: "$: instance.id"
        status: "$: ending.status"
        error_code: "$: ending.error_code"
        output: "$: ending.output"
    retry: *often

# The same without an undo, and its `on_end` is `only_once`.
- name: till
  input_schema: *input
  tasks:
    - id: paid
      action: *wait
      timeout: "$: input.patience_ms"
      notify: *remind
      on_error: *give_up
      output: "$: self.result"
      switch: next
    - *ship
  output: "$: outputs.paid"
  on_end: {<<: *tell, only_once: true}
