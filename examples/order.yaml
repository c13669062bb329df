# To try it:
#   python examples/shop.py
#   stepwell apply examples/order.yaml
#   stepwell run order --set order_id=A-1001 --set card=visa --set items.0.sku=tea --wait
name: order
description: Reserves the stock, charges the card at most once, pauses, then ships every item. Until the pause ends, all of it can be undone.
config_schema:
  type: object
  properties:
    # Set STEPWELL_CONFIG_GLOBAL_SHOP_URL on the server to use another shop.
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [order_id, card, items]
  properties:
    order_id: {type: string}
    card: {type: string}
    items:
      type: array
      minItems: 1
      items:
        type: object
        required: [sku]
        properties:
          sku: {type: string}
          quantity: {type: integer, minimum: 1, default: 1}
    cool_off: {type: string, pattern: "^[0-9]{1,4}(ms|s|m|h|d)$", default: 1s}
$defs:
  charge:
    type: object
    required: [charge_id]
    properties:
      charge_id: {type: string}

tasks:
  # Reserving twice does no harm, so any passing failure is retried.
  - id: reserve
    action:
      type: fetch
      url: "${ config.shop_url }/reservations"
      body: {order_id: "$: input.order_id", items: "$: input.items"}
      result_schema:
        type: object
        required: [total]
        properties:
          total: {type: number}
    undo:
      action:
        type: fetch
        method: DELETE
        url: "${ config.shop_url }/reservations"
        query: {order_id: "$: input.order_id"}
    timeout: 5s
    on_error:
      - code: ["http.5%", "pre.%", http.timeout, http.disconnected]
        retry: {attempts: 4, delay: 200ms}
      - code: [http.409]
        raise: {code: out_of_stock, message: "${ error.message }"}
    switch: next

  # The refund stands before the charge, so that it also covers a charge that got no answer.
  # The shop gives back whatever it has taken for the order, which may be nothing.
  - id: payment
    undo:
      action:
        type: fetch
        url: "${ config.shop_url }/refunds"
        body: {order_id: "$: input.order_id"}
    switch: next

  # Charging twice would do harm, so this is retried only when the request never left.
  - id: charge
    only_once: true
    action:
      type: fetch
      url: "${ config.shop_url }/charges"
      body:
        order_id: "$: input.order_id"
        card: "$: input.card"
        amount: "$: outputs.reserve.total"
      result_schema: {$ref: "#/$defs/charge"}
    timeout: 10s
    on_error:
      - code: ["pre.%"]
        retry: {attempts: 3, delay: 200ms}
      - code: [http.402]
        raise: {code: card_declined, message: "the card was declined"}
      - code: [only_once.interrupted, http.timeout, http.disconnected]
        goto: $find_charge
    switch: $cool_off

  # The request left and no answer came. Only the shop knows whether the money moved.
  - id: find_charge
    action:
      type: fetch
      method: GET
      url: "${ config.shop_url }/charges"
      query: {order_id: "$: input.order_id"}
      result_schema: {$ref: "#/$defs/charge"}
    on_error:
      - code: [http.404]
        raise: {code: not_charged, message: "the shop has no charge for ${ input.order_id }"}
      - retry: {attempts: 5, delay: 200ms}
    switch: next

  # The customer's time to change their mind. No worker is held, so "2d" would do as well.
  # After it the order stands: a parcel that cannot be booked is retried, and not refunded.
  - id: cool_off
    action: {type: delay, for: "$: input.cool_off"}
    commit: true
    switch: next

  # One child for each item, all at once.
  - id: ship
    action:
      type: child_list
      name: ship-item
      over: "$: map(input.items, (item, line) => {order_id: input.order_id, line: line, sku: item.sku})"
      result_schema:
        type: object
        required: [sku, parcel]
        properties:
          sku: {type: string}
          parcel: {type: string}
    switch: end

output:
  order_id: "$: input.order_id"
  total: "$: outputs.reserve.total"
  charge_id: "$: outputs.charge.charge_id ?? outputs.find_charge.charge_id"
  parcels: "$: outputs.ship"

---
name: ship-item
description: Ships one item of an order.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [order_id, line, sku]
  properties:
    order_id: {type: string}
    line: {type: integer}
    sku: {type: string}
tasks:
  - id: book
    action:
      type: fetch
      url: "${ config.shop_url }/parcels"
      body: "$: input"
      result_schema:
        type: object
        required: [parcel]
        properties:
          parcel: {type: string}
    on_error:
      - code: ["http.5%", "pre.%"]
        retry: 3
    switch: end
output:
  sku: "$: input.sku"
  parcel: "$: outputs.book.parcel"
