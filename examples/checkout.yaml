# To try it:
#   python examples/shop.py
#   stepwell apply examples/checkout.yaml
#   stepwell run checkout --set order_id=B-1 --set sku=tea --set card=visa --wait
name: checkout
description: Reserves an item, begins a payment, and ships when the provider's webhook says that it is paid.
config_schema: {type: object, properties: {shop_url: {type: string, default: "http://127.0.0.1:8449"}}}
input_schema:
  required: [order_id, sku, card]
  properties: {order_id: {type: string}, sku: {type: string}, card: {type: string}}
tasks:
  - id: reserve
    action:
      type: fetch
      url: "${ config.shop_url }/reservations"
      body: {order_id: "$: input.order_id", items: [{sku: "$: input.sku", quantity: 1}]}
      result_schema: {required: [total], properties: {total: {type: number}}}
    undo:
      action: {type: fetch, method: DELETE, url: "${ config.shop_url }/reservations?order_id=${ input.order_id }"}
    on_error: [{code: ["http.5%", "pre.%"], retry: {attempts: 4, delay: 200ms}}]
    switch: next

  - id: pay
    only_once: true
    action:
      type: fetch
      url: "${ config.shop_url }/payments"
      body: {card: "$: input.card", amount: "$: outputs.reserve.total"}
      result_schema: {required: [id], properties: {id: {type: string}}}
    undo:  # The provider stops the payment, or refunds it if it has gone through.
      action: {type: fetch, method: DELETE, url: "${ config.shop_url }/payments?id=${ self.result.id }"}
    on_error:
      - {code: ["pre.%"], retry: 5}
      # Only the provider knows. A panic is held for a person, where a raise would release the stock.
      - code: [http.timeout, http.disconnected, only_once.interrupted]
        panic: {code: payment_unknown, message: The provider did not say whether the payment began}
    switch: next

  - id: settled
    action:
      type: external
      event: {name: [shop.payment.succeeded, shop.payment.failed], key: "$: outputs.pay.id"}
    timeout: 1d
    on_error: [{code: [external.timeout], raise: {code: unpaid, message: The provider said nothing for a day}}]
    switch:
      - {case: self.event == "shop.payment.succeeded", goto: next}
      - raise: {code: declined, message: The payment failed}

  - {id: paid, commit: true, switch: next}

  - id: ship
    action:
      type: fetch
      url: "${ config.shop_url }/parcels"
      body: {order_id: "$: input.order_id", line: 0}
      result_schema: {required: [parcel], properties: {parcel: {type: string}}}
    on_error: [{code: ["http.5%", "pre.%"], retry: 5}]
    switch: end
output: {payment: "$: outputs.pay.id", parcel: "$: outputs.ship.parcel"}

---
kind: webhook
name: shop-payments
verify: {scheme: stripe, secret: only-for-the-example-shop}  # For a real one, use secret_config.
when: body.type == "payment.succeeded" || body.type == "payment.failed"
event: {name: "shop.${ body.type }", key: "$: body.payment", id: "$: body.id"}
