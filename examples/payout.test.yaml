# stepwell test examples/payout.test.yaml
definitions: [payout.yaml]
tests:
  - name: every seller is paid
    process: pay-sellers
    input: &batch
      payouts:
        - &first {seller: S-1, account: A-1, cents: 12000}
        - {seller: S-2, account: A-2, cents: 4550}
        - {seller: S-3, account: A-3, cents: 800}
    outcomes:
      debit: [{status: 200}]
      transfer: [&sent {result: {transfer_id: T-1}}]
    expect:
      output: {paid: 3, failures: []}

  - name: a refused transfer is undone, one without an answer is held, and both are reported
    process: pay-sellers
    input: *batch
    outcomes: &mixed
      debit: [{status: 200}]
      transfer: [*sent, {status: 422}, {error: http.disconnected}]
      debit.undo: [{status: 200}]
    expect:
      output:
        paid: 1
        failures:
          - {seller: S-2, status: raised, code: account_refused, instance: 00000000-0000-7000-8000-000000000003}
          - {seller: S-3, status: failed, code: transfer_unknown, instance: 00000000-0000-7000-8000-000000000004}
      undone: [pay-seller.debit]
      held: true
      pending_undos: 1

  - name: the bank confirms the held transfer, so its debit stands
    process: pay-sellers
    input: *batch
    outcomes: *mixed
    commands:
      - {at: 1d, do: supply, task: pay-seller.transfer, result: {transfer_id: T-2}}
    expect:
      undone: [pay-seller.debit]
      held: false
      pending_undos: 0
      requests: {transfer: {count: 3}}

  - name: the bank knows nothing of the held transfer, so its debit is undone too
    process: pay-sellers
    input: *batch
    outcomes: *mixed
    commands:
      - {at: 1d, do: abandon, process: pay-seller}
    expect:
      undone: [pay-seller.debit, pay-seller.debit]
      held: false
      pending_undos: 0

  - name: a refused transfer gives the seller's balance back
    process: pay-seller
    input: *first
    outcomes:
      debit: [{status: 200}]
      transfer: [{status: 422}]
      debit.undo: [{status: 200}]
    expect:
      error_code: account_refused
      undone: [debit]

  - name: passing failures are retried
    process: pay-seller
    input: *first
    outcomes:
      debit: [{status: 503}, {status: 200}]
      transfer: [{error: pre.error}, *sent]
    expect:
      output: {transfer_id: T-1}
