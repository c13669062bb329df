# stepwell test examples/checkout.test.yaml
definitions: [checkout.yaml]
x-order: &order {order_id: B-1, sku: tea, card: visa}
x-reserved: &reserved [{result: {total: 4.10}}]
x-begun: &begun [{result: {id: pay_1}}]
x-booked: &booked [{result: {parcel: P-1}}]
tests:
  - name: a payment that succeeds is shipped
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: *begun
      settled: [{event: shop.payment.succeeded}]
      ship: *booked
    expect:
      path: [reserve, pay, settled, paid, ship]
      output: {payment: pay_1, parcel: P-1}
      requests: {pay: {count: 1, body: {card: visa, amount: 4.10}}}

  - name: a webhook that comes early and twice ships one parcel
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: [{after: 5s, result: {id: pay_1}}]
      ship: *booked
    commands:
      - {at: 1s, do: event, name: shop.payment.succeeded, key: pay_1, id: evt_1}
      - {at: 2s, do: event, name: shop.payment.succeeded, key: pay_1, id: evt_1}
    expect:
      elapsed: 5s
      requests: {ship: {count: 1}}

  - name: a payment that fails gives back the stock
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: *begun
      settled: [{event: shop.payment.failed}]
      pay.undo: [{status: 200}]
      reserve.undo: [{status: 200}]
    expect:
      error_code: declined
      undone: [pay, reserve]

  - name: another payment's webhook is no answer, and after a day the payment is stopped
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: *begun
      pay.undo: [{status: 200}]
      reserve.undo: [{status: 200}]
    commands:
      - {at: 1h, do: event, name: shop.payment.succeeded, key: pay_2}
    expect:
      error_code: unpaid
      elapsed: 1d
      undone: [pay, reserve]
      requests: {pay.undo: {method: DELETE, url: "http://127.0.0.1:8449/payments?id=pay_1"}}

  - name: calls that are safe to repeat are retried
    process: checkout
    input: *order
    outcomes:
      reserve: [{status: 503}, {result: {total: 4.10}}]
      pay: [{error: pre.error}, {result: {id: pay_1}}]
      settled: [{event: shop.payment.succeeded}]
      ship: [{status: 503}, {result: {parcel: P-1}}]
    expect:
      output: {payment: pay_1, parcel: P-1}

  - name: a payment whose reply is lost is held for a person
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: [{error: http.disconnected}]
    expect:
      error_code: payment_unknown
      held: true
      requests: {pay: {count: 1}}

  - name: a paid order that cannot be shipped is not refunded
    process: checkout
    input: *order
    outcomes:
      reserve: *reserved
      pay: *begun
      settled: [{event: shop.payment.succeeded}]
      ship: [{status: 422}]
    expect:
      error_code: http.422
      undone: []
      pending_undos: 0
