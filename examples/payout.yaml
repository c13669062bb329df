# To try it:
#   python examples/shop.py
#   stepwell apply examples/payout.yaml
#   stepwell run pay-sellers --wait --input '{"payouts": [{"seller": "S-1", "account": "closed", "cents": 4550}]}'
name: pay-sellers
description: Pays a batch of sellers, and reports those who were not paid.
input_schema:
  type: object
  required: [payouts]
  properties:
    payouts:
      type: array
      items:
        type: object
        required: [seller, account, cents]
        properties:
          seller: {type: string}
          account: {type: string}
          cents: {type: integer, minimum: 1}
tasks:
  # With `settled`, a payout that goes wrong neither fails the batch nor stops the others.
  - id: pay
    action:
      type: child_list
      name: pay-seller
      over: "$: input.payouts"
      concurrency: 10
      join: settled
    output: "$: map(self.result, (child, n) => {seller: input.payouts[n].seller, status: child.status, code: child.error_code, instance: child.id})"
    switch: end
output:
  paid: '$: len(filter(outputs.pay, payout => payout.status == "completed"))'
  failures: '$: filter(outputs.pay, payout => payout.status != "completed")'

---
name: pay-seller
description: Takes an amount from a seller's balance, and transfers it to their bank at most once.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [seller, account, cents]
  properties:
    seller: {type: string}
    account: {type: string}
    cents: {type: integer, minimum: 1}
labels: {seller: "$: input.seller"}
tasks:
  # The shop books a reference only once, so any passing failure is retried.
  - id: debit
    action:
      type: fetch
      url: "${ config.shop_url }/debits"
      body: {reference: "$: instance.id", seller: "$: input.seller", cents: "$: input.cents"}
    undo:
      action:
        type: fetch
        method: DELETE
        url: "${ config.shop_url }/debits"
        query: {reference: "$: instance.id"}
    on_error:
      - code: ["http.5%", "pre.%", http.timeout, http.disconnected]
        retry: 5
    switch: next

  - id: transfer
    only_once: true
    action:
      type: fetch
      url: "${ config.shop_url }/transfers"
      body: {reference: "$: instance.id", account: "$: input.account", cents: "$: input.cents"}
      result_schema:
        type: object
        required: [transfer_id]
        properties:
          transfer_id: {type: string}
    # Money that has left cannot be called back, so the debit must stand from here on.
    commit: true
    on_error:
      - code: ["pre.%"]
        retry: 5
      - code: [http.422]
        raise: {code: account_refused, message: "${ error.message }"}
      # A panic after an unknown outcome is held, so the debit stands until somebody has asked the bank.
      - code: [http.timeout, http.disconnected, only_once.interrupted]
        panic: {code: transfer_unknown, message: The bank did not say whether it made the transfer}
    switch: end
output: "$: outputs.transfer"
