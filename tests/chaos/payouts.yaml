# Payouts under a seller's lock. The bank sees each one enter and leave.
name: payout-1
input_schema: &payout
  type: object
  properties: {bank: {type: string}, order: {type: string}, seller: {type: string}}
  required: [bank, order, seller]
lock: &one {key: "seller:${ input.seller }"}
tasks: &tasks
  - id: enter
    action: {type: fetch, url: "${ input.bank }/enter", body: &order {order: "$: input.order"}}
    on_error: &persist [{code: [pre.%, http.%], retry: &often {attempts: 100, delay: 50ms, factor: 1}}]
    undo:
      action: &leave {type: fetch, url: "${ input.bank }/leave", body: *order}
      retry: *often
    switch: next
  - {id: stay, action: {type: delay, for: 50ms}, switch: next}
  - {id: leave, action: *leave, on_error: *persist, switch: end}
---
name: payout-batch
input_schema:
  type: object
  properties:
    payouts:
      type: array
      items:
        type: object
        properties: {bank: {type: string}, order: {type: string}, seller: {type: string}}
        required: [bank, order, seller]
  required: [payouts]
tasks:
  - {id: all, action: {type: child_list, name: payout-1, over: "$: input.payouts"}, switch: end}
