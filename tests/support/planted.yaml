# Definitions with one fault each. «a¦b» is `a` with the fault, and `b` with it mended.
# The words in capitals are spelt out in exploring.py.

a failure after a charge:
  finds: effect_left charge
  text: |
    tasks:
      - {id: charge, CHARGE, «¦UNDO,» switch: next}
      - {id: ship, CALL, switch: end}

a cancel in the delay after a charge:
  finds: effect_left charge
  text: |
    tasks:
      - {id: charge, CHARGE, «¦commit: true,» switch: next}
      - {id: rest, action: {type: delay, for: 2d}, switch: end}

a raise for one amount alone:
  finds: effect_left charge
  text: |
    input_schema: {required: [cents], properties: {cents: {type: integer}}}
    tasks:
      - {id: charge, CHARGE, «¦UNDO,» switch: next}
      - id: check
        switch: [{case: input.cents > 73000 && input.cents < 73002, RAISE}, {goto: end}]

a raise behind four fields:
  finds: effect_left charge
  text: |
    input_schema:
      required: [tier, age, card]
      properties:
        tier: {enum: [plain, silver, gold]}
        age: {type: integer, minimum: 0}
        coupon: {type: string}
        card: {required: [country], properties: {country: {type: string}}}
    tasks:
      - {id: sort, switch: [{case: 'input.tier == "gold" && input.age >= 90', goto: next}, {goto: end}]}
      - {id: charge, CHARGE, «¦UNDO,» switch: next}
      - id: check
        switch: [{case: 'input.coupon == "X9" && input.card.country == "IS"', RAISE}, {goto: end}]

a charge in a child, and a failure in the parent:
  finds: effect_left kid.charge
  text: |
    tasks:
      - {id: pay, action: {type: child, name: kid}, switch: next}
      - {id: ship, CALL, switch: end}
    ---
    name: kid
    tasks:
      - {id: charge, CHARGE, «¦UNDO,» switch: end}

a charge beside a sibling that fails:
  finds: effect_left payer.charge
  text: |
    tasks:
      - id: both
        action: {type: child_map, join: fail_fast, children: {a: {name: payer}, b: {name: shipper}}}
        switch: end
    ---
    name: payer
    tasks: [{id: charge, CHARGE, «¦UNDO,» switch: end}]
    ---
    name: shipper
    tasks: [{id: ship, CALL, switch: end}]

a charge in a loop whose next pass fails:
  finds: effect_left charge
  text: |
    vars_schema: {properties: {paid: {type: integer, default: 0}}}
    tasks:
      - id: charge
        only_once: true
        action: ACTION
        on_error: [{code: UNKNOWN, RAISE}]
        «¦commit: true»
        set: {paid: "$: vars.paid + 1"}
        switch: [{case: vars.paid < 3, goto: $charge}, {goto: end}]

a payout by hand before a child that is not given:
  finds: effect_left wire
  text: |
    tasks:
      - id: wire
        only_once: true
        action: {type: external}
        on_error: [{code: [external.lost], RAISE}]
        «¦commit: true»
        switch: next
      - {id: book, action: {type: child, name: elsewhere}, switch: end}

no rule for an unknown outcome:
  finds: in_doubt charge
  text: |
    tasks:
      - {id: charge, «ONCE¦CHARGE», switch: end}

one unknown outcome forgotten:
  finds: in_doubt charge
  text: |
    tasks:
      - id: charge
        only_once: true
        action: ACTION
        on_error: [{code: [http.timeout, http.disconnected«¦, only_once.interrupted»], RAISE}]
        switch: end

a catch-all that takes a timeout for a refusal:
  finds: in_doubt charge
  text: |
    tasks:
      - {id: charge, ONCE, on_error: [«¦{code: UNKNOWN, RAISE}, »{RAISE}], switch: end}

a wildcard that takes both:
  finds: in_doubt charge
  text: |
    tasks:
      - id: charge
        only_once: true
        action: ACTION
        on_error: [«¦{code: ["http.4%"], RAISE}, »{code: ["http.%", only_once.interrupted], RAISE}]
        switch: end

a lost claim that is taken for a no:
  finds: in_doubt wire
  text: |
    tasks:
      - id: wire
        only_once: true
        action: {type: external, raises: {refused: null}}
        on_error: [{code: [«refused, ¦»external.lost], RAISE}]
        switch: end

a doubt in a grandchild, for one setting:
  finds: in_doubt leaf.charge
  text: |
    config_schema: {type: object, required: [mode], properties: {mode: {type: string}}}
    tasks:
      - {id: sort, switch: [{case: 'config.mode == "legacy"', goto: next}, {goto: end}]}
      - {id: down, action: {type: child, name: kid}, switch: end}
    ---
    name: kid
    tasks: [{id: down, action: {type: child, name: leaf}, switch: end}]
    ---
    name: leaf
    tasks: [{id: charge, «ONCE¦CHARGE», commit: true, switch: end}]

a timeout that goes straight back:
  finds: repeated charge
  text: |
    tasks:
      - {id: charge, ONCE, on_error: [{code: UNKNOWN, goto: «$charge¦$look»}], commit: true, switch: end}
      «¦- {id: look, CALL, on_error: [{code: [http.404], goto: $charge}], switch: end}»

a count of tries between two charges:
  finds: repeated charge
  text: |
    vars_schema: {properties: {tries: {type: integer, default: 0}}}
    tasks:
      - {id: charge, ONCE, on_error: [{code: UNKNOWN, goto: $count}], commit: true, switch: end}
      - id: count
        «¦action: ACTION»
        set: {tries: "$: vars.tries + 1"}
        switch: [{case: vars.tries < 3, goto: $charge}, {RAISE}]

a route between two charges:
  finds: repeated charge
  text: |
    tasks:
      - {id: charge, ONCE, on_error: [{code: UNKNOWN, goto: $rest}], commit: true, switch: end}
      - {id: rest, «¦action: {type: delay, for: 1m}, »switch: $charge}

a repeat in a child for one of the codes:
  finds: repeated kid.charge
  text: |
    tasks: [{id: down, action: {type: child, name: kid}, switch: end}]
    ---
    name: kid
    tasks:
      - {id: charge, ONCE, on_error: [{code: UNKNOWN, goto: $sort}], commit: true, switch: end}
      - id: sort
        switch: [{case: 'error.code == "http.disconnected"', goto: «$charge¦end»}, {RAISE}]

a division by an input:
  finds: crash split
  text: |
    input_schema: {required: [ways], properties: {ways: {type: integer«¦, minimum: 1»}}}
    tasks: [{id: split, output: "$: 100 / input.ways", switch: end}]

a division by a difference:
  finds: crash split
  text: |
    tasks:
      - id: count
        action: {type: fetch, url: URL, result_schema: {required: [n], properties: {n: {type: integer«¦, minimum: 18»}}}}
        switch: next
      - {id: split, output: "$: 100 / (outputs.count.n - 17)", switch: end}

the mean of no lines:
  finds: crash mean
  text: |
    input_schema: {required: [lines], properties: {lines: {type: array, items: {type: number}«¦, minItems: 1»}}}
    tasks: [{id: mean, output: "$: sum(input.lines) / len(input.lines)", switch: end}]

a default of zero for a field that is absent:
  finds: crash split
  text: |
    input_schema: {properties: {share: {type: [integer, "null"], minimum: 1}}}
    tasks: [{id: split, output: "$: 100 / (input.share ?? «0¦1»)", switch: end}]

a delay of any text:
  finds: crash rest
  text: |
    input_schema: {required: [pause], properties: {pause: {type: string«¦, pattern: "^[0-9]{1,3}[smh]$"»}}}
    tasks: [{id: rest, action: {type: delay, for: "$: input.pause"}, switch: end}]

a child that is stricter than its parent:
  finds: crash pay
  text: |
    input_schema: {required: [total], properties: {total: {type: integer, minimum: «0¦1»}}}
    tasks: [{id: pay, action: {type: child, name: kid, input: {cents: "$: input.total"}}, switch: end}]
    ---
    name: kid
    input_schema: {required: [cents], properties: {cents: {type: integer, exclusiveMinimum: 0}}}
    tasks: [{id: send, CALL, switch: end}]

a race between no children:
  finds: crash race
  text: |
    input_schema: {required: [shops], properties: {shops: {type: array, items: {type: object}«¦, minItems: 1»}}}
    tasks: [{id: race, action: {type: child_list, name: kid, over: "$: input.shops", join: first}, switch: end}]
    ---
    name: kid
    tasks: [{id: ask, CALL, switch: end}]

a division in an undo:
  finds: crash hold.undo
  text: |
    tasks:
      - id: hold
        action: {type: fetch, url: URL, result_schema: {required: [n], properties: {n: {type: integer«¦, minimum: 1»}}}}
        undo: {action: {type: fetch, url: URL, body: {each: "$: 100 / self.result.n"}}}
        switch: next
      - {id: ship, CALL, switch: end}

a division on the seventh pass of a loop:
  finds: crash poll
  text: |
    vars_schema: {properties: {left: {type: integer, default: 7}}}
    tasks:
      - id: poll
        action: ACTION
        set: {left: "$: vars.left - 1"}
        switch: [«¦{case: vars.left == 0, goto: end}, »{case: 10 / vars.left > 0, goto: $poll}, {goto: end}]

a division in a child, by a value that was renamed twice:
  finds: crash kid.split
  text: |
    tasks:
      - id: ask
        action: {type: external, result_schema: {required: [people], properties: {people: {type: integer«¦, minimum: 1»}}}}
        output: {heads: "$: self.result.people"}
        switch: next
      - {id: down, action: {type: child, name: kid, input: {ways: "$: outputs.ask.heads"}}, switch: end}
    ---
    name: kid
    input_schema: {required: [ways], properties: {ways: {type: integer}}}
    tasks: [{id: split, output: "$: 100 % input.ways", switch: end}]

a division for one of two events:
  finds: crash split
  text: |
    tasks:
      - id: hear
        action:
          type: external
          event: {name: [paid, refunded], key: k}
          result_schema: {required: [n], properties: {n: {type: number«¦, exclusiveMinimum: 0»}}}
        switch: [{case: 'self.event == "refunded"', goto: next}, {goto: end}]
      - {id: split, output: "$: 1 / outputs.hear.n", switch: end}

a division by a ruleset's score:
  finds: crash score
  text: |
    tasks:
      - id: score
        action:
          type: rules
          name: risk
          input: {payload: {}}
          result_schema: {required: [risk], properties: {risk: {type: integer«¦, minimum: 1»}}}
        output: "$: 100 / self.result.risk"
        switch: end

a division in on_end, with a secret:
  finds: crash on_end
  text: |
    config_schema:
      type: object
      required: [hook, key]
      properties: {hook: {type: string}, key: {type: string, secret: true, minLength: 20}}
    input_schema: {required: [n], properties: {n: {type: integer«¦, minimum: 1»}}}
    tasks: [{id: work, CALL, switch: end}]
    on_end:
      action: {type: fetch, url: "${ config.hook }/ended", auth: {bearer: "$: config.key"}, body: {x: "$: 1 / input.n"}}

a division for a header, a status and an XML body:
  finds: crash split
  text: |
    tasks:
      - id: first
        action: ACTION
        switch: [{case: 'self.headers["x-more"] == "yes"', goto: next}, {goto: end}]
      - id: second
        action: ACTION
        switch: [{case: self.status == 202, goto: next}, {goto: end}]
      - id: third
        action:
          type: fetch
          url: URL
          response_format: xml
          result_schema: {required: [n], properties: {n: {type: integer«¦, minimum: 1»}}}
        switch: next
      - {id: split, output: "$: 1 / outputs.third.n", switch: end}

a division once the second child has won:
  finds: crash split
  text: |
    tasks:
      - id: race
        action: {type: child_map, join: first, children: {a: {name: sure}, b: {name: sure}}}
        output: {rank: '$: self.result.key == "b" ? «0¦2» : 1'}
        switch: next
      - {id: split, output: "$: 1 / outputs.race.rank", switch: end}
    ---
    name: sure
    tasks: [{id: ask, action: {type: external}, switch: end}]

two tasks that pass to each other:
  finds: endless ping
  text: |
    input_schema: {required: [mode], properties: {mode: {type: string}}}
    tasks:
      - {id: ping, switch: [{case: 'input.mode == "again"', goto: next}, {goto: end}]}
      - {id: pong, «¦action: {type: delay, for: 1m},» switch: $ping}

a counter that is never raised:
  finds: endless count
  text: |
    vars_schema: {properties: {n: {type: integer, default: 0}}}
    tasks:
      - {id: begin, CALL, switch: next}
      - {id: count, set: {n: "$: vars.n + «0¦1»"}, switch: [{case: vars.n < 2500, goto: $count}, {goto: end}]}

a counter that wraps before its limit, in a child:
  finds: endless kid.count
  text: |
    tasks: [{id: down, action: {type: child, name: kid}, switch: end}]
    ---
    name: kid
    vars_schema: {properties: {n: {type: integer, default: 0}}}
    tasks:
      - {id: count, set: {n: "$: (vars.n + 1) % «3¦9»"}, switch: [{case: vars.n < 5, goto: $count}, {goto: end}]}

a delay that may be nothing:
  finds: endless rest
  text: |
    input_schema: {required: [ms], properties: {ms: {type: integer, minimum: «0¦1», maximum: 1000}}}
    tasks: [{id: rest, action: {type: delay, for: "$: input.ms"}, switch: [{case: input.ms < 5, goto: $rest}, {goto: end}]}]

a parcel that is sent unpaid:
  finds: broken
  always: effects.ship <= effects.pay
  text: |
    tasks:
      - {id: pay, CALL, on_error: [{code: [http.409], «goto: $ship¦RAISE»}], switch: next}
      - {id: ship, CALL, switch: end}

stock that stays held after a raise:
  finds: broken
  always: status != "raised" || effects.hold == 0
  text: |
    tasks:
      - {id: hold, CALL, «¦UNDO,» switch: next}
      - {id: pay, CALL, on_error: [{code: [http.402], RAISE}], switch: end}

an undo that fails:
  finds: broken
  always: «¦error_code == "undo.failed" || »effects.hold == 0 || effects.rest == 1
  text: |
    tasks:
      - {id: hold, CALL, UNDO, switch: next}
      - {id: rest, action: {type: delay, for: 1d}, commit: true, switch: end}

a refund above the price:
  finds: broken
  always: status != "completed" || output.refund <= input.price
  text: |
    input_schema: {required: [price], properties: {price: {type: integer, minimum: 0}}}
    tasks: [{id: work, CALL, switch: end}]
    output: {refund: "$: input.price >= 500 ? input.price «+¦-» 5 : input.price"}

a wait that outlasts the process's timeout:
  finds: broken
  always: error_code != "instance.timeout"
  text: |
    timeout: 3d
    tasks: [{id: ask, action: {type: external}, timeout: «5d¦2d», switch: end}]

retries that run out:
  finds: broken
  always: error_code != "http.503"
  text: |
    tasks:
      - {id: work, CALL, on_error: [{code: [http.503], retry: 6«¦, RAISE»}], switch: end}
