# To try it (docs/guides.md explains it):
#   python examples/shop.py
#   stepwell apply examples/subscription.yaml
#   stepwell run subscription --set card=visa --set price=11.9 --set zone=Europe/Berlin --set months=1 --wait
name: subscription
description: Bills monthly on the anniversary in the customer's zone. A declined card is tried on days 3, 5 and 7.
config_schema: {type: object, properties: {shop_url: {type: string, default: "http://127.0.0.1:8449"}}}
input_schema:
  required: [card, price, zone]
  properties:
    card: {type: string}
    price: {type: number, minimum: 0.01, multipleOf: 0.01}
    zone: {type: string, description: Such as Europe/Berlin.}
    months: {type: integer, minimum: 1, default: 12}
vars_schema:
  properties: {paid: {type: integer, default: 0}, day: {type: integer, default: 0}}
tasks:
  - id: wait
    action:
      type: delay
      until: '$: add_time(instance.started_at, string(vars.paid) + "mo " + string(vars.day) + "d", input.zone)'
    output: {invoice: "${ instance.id }-${ vars.paid + 1 }", amount: "$: format_number(input.price, 2)"}
    switch: next
  - id: charge
    only_once: true
    action:
      type: fetch
      url: "${ config.shop_url }/charges"
      headers: {Idempotency-Key: "$: task.key"}
      form: {order_id: "$: outputs.wait.invoice", card: "$: input.card", amount: "$: outputs.wait.amount"}
    on_error:
      - {code: ["pre.%"], retry: {attempts: 30, delay: 1m, max_delay: 1h}}
      - {code: [http.402], goto: $declined}
      - {code: ["http.4%"], goto: $ask_staff}  # The request itself was refused.
      - goto: $find_charge  # After any other error, the money may have moved.
    switch: $paid
  - id: find_charge
    action: {type: fetch, method: GET, url: "${ config.shop_url }/charges?order_id=${ outputs.wait.invoice }"}
    on_error: [{retry: {attempts: 5, delay: 1m}, goto: $ask_staff}]
    switch: $paid
  - id: ask_staff
    action:
      type: external
      input: "$: outputs.wait"
      result_schema: {required: [charged], properties: {charged: {type: boolean}}}
    switch: [{case: self.result.charged, goto: $paid}, {goto: $charge}]
  - id: declined
    set: {day: "$: find([3, 5, 7], day => day > vars.day) ?? 0"}
    switch:
      - {case: vars.day > 0, goto: $wait}
      - raise: {code: unpaid, message: "EUR ${ outputs.wait.amount } is unpaid after 7 days"}
  - id: paid
    set: {paid: "$: vars.paid + 1", day: 0}
    switch: [{case: vars.paid < input.months, goto: $wait}, {goto: end}]
output: {total: "EUR ${ format_number(vars.paid * input.price, 2) }"}
