# stepwell test examples/subscription.test.yaml
definitions: [subscription.yaml]
accept:
  - kind: crash
    task: wait
    reason: No schema can list the zones. A wrong one fails the first task, before anything is charged.
  - kind: effect_left
    task: charge
    reason: A month that has been paid for is not refunded when the subscription ends.
tests:
  - name: one month is charged at once, with both decimal places
    process: subscription
    input: &one_month {card: visa, price: 11.9, zone: Europe/Berlin, months: 1}
    outcomes:
      charge: [{status: 200}]
    expect:
      path: [wait, charge, paid]
      output: {total: EUR 11.90}
      elapsed: 0s

  - name: from 31 January, the third charge is on 31 March in summer time
    process: subscription
    now: "2030-01-31T09:00:00+01:00"
    input: {card: visa, price: 11.9, zone: Europe/Berlin, months: 3}
    outcomes:
      charge: [{status: 200}]
    expect:
      output: {total: EUR 35.70}
      elapsed: 58d 23h

  - name: a card that is still declined on day 7 ends the subscription
    process: subscription
    input: *one_month
    outcomes:
      charge: [{status: 402}]
    expect:
      error_code: unpaid
      elapsed: 7d
      requests: {charge: {count: 4}}

  - name: paying late does not move the next anniversary
    process: subscription
    input: {card: visa, price: 11.9, zone: Europe/Berlin, months: 2}
    outcomes:
      charge: [{status: 402}, {status: 200}]
    expect:
      path: [wait, charge, declined, wait, charge, paid, wait, charge, paid]
      elapsed: 31d

  - name: a charge that never left is tried again
    process: subscription
    input: *one_month
    outcomes:
      charge: [{error: pre.error}, {status: 200}]
    expect:
      path: [wait, charge, paid]
      requests: {charge: {count: 2}}

  - name: a charge that gets no answer is looked up, not repeated
    process: subscription
    input: *one_month
    outcomes:
      charge: [{error: http.disconnected}]
      find_charge: [{status: 200}]
    expect:
      path: [wait, charge, find_charge, paid]
      requests: {charge: {count: 1}}

  - name: a worker dies while charging, the shop cannot be asked, and staff find the charge
    process: subscription
    input: *one_month
    outcomes:
      charge: [{error: only_once.interrupted}]
      find_charge: [{status: 503}]
      ask_staff: [{result: {charged: true}}]
    expect:
      path: [wait, charge, find_charge, ask_staff, paid]
      requests: {charge: {count: 1}, find_charge: {count: 6}}

  - name: a charge is made again only when staff say that there was none
    process: subscription
    input: *one_month
    outcomes:
      charge: [{status: 500}, {status: 200}]
      find_charge: [{status: 404}]
      ask_staff: [{result: {charged: false}}]
    expect:
      path: [wait, charge, find_charge, ask_staff, charge, paid]

  - name: a request that the shop refuses goes to staff
    process: subscription
    input: *one_month
    outcomes:
      charge: [{status: 400}, {status: 200}]
      ask_staff: [{result: {charged: false}}]
    expect:
      path: [wait, charge, ask_staff, charge, paid]

  - name: nothing is charged in a zone that does not exist
    process: subscription
    input: {card: visa, price: 11.9, zone: Europe/Atlantis}
    expect:
      error_code: engine.expression
      path: [wait]
