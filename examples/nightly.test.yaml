# stepwell test examples/nightly.test.yaml
definitions: [nightly.yaml]
tests:
  - name: six reminders go out at five a second
    process: remind-overdue
    outcomes:
      list_overdue:
        - result:
            invoices:
              - {id: I-1, phone: "+12025550101"}
              - {id: I-2, phone: "+12025550102"}
              - {id: I-3, phone: "+12025550103"}
              - {id: I-4, phone: "+12025550104"}
              - {id: I-5, phone: "+12025550105"}
              - {id: I-6, phone: "+12025550106"}
      send-reminder.send_text: [{result: {queued: true}}]
    expect:
      status: completed
      path: [list_overdue, remind]
      output: {sent: 6, unreachable: []}
      elapsed: 1s
      requests: {send-reminder.send_text: {count: 6}}

  - name: a 429 is retried when its Retry-After has passed
    process: send-reminder
    input: {id: I-1, phone: "+12025550101"}
    outcomes:
      send_text: [{status: 429, headers: {Retry-After: "1"}}, {result: {queued: true}}]
    expect:
      status: completed
      elapsed: 1s
      path: [send_text]
      output: {invoice: I-1, sent: true}
      requests:
        send_text: {count: 2, body: {to: "+12025550101", text: Invoice I-1 is overdue.}}

  - name: a bad number is reported, and does not fail the batch
    process: remind-overdue
    outcomes:
      list_overdue: [{result: {invoices: [{id: I-7, phone: unknown}]}}]
      send-reminder.send_text: [{status: 422}]
    expect:
      status: completed
      path: [list_overdue, remind]
      output: {sent: 0, unreachable: [I-7]}

  - name: the shop is down at first, and then nothing is overdue
    process: remind-overdue
    outcomes:
      list_overdue: [{status: 503}, {result: {invoices: []}}]
    expect:
      status: completed
      output: {sent: 0, unreachable: []}
      requests: {list_overdue: {count: 2}}

  - name: a gateway that never relents fails the batch
    process: remind-overdue
    outcomes:
      list_overdue: [{result: {invoices: [{id: I-1, phone: "+12025550101"}]}}]
      send-reminder.send_text: [{status: 429}]
    expect:
      status: failed
      error_code: http.429
      requests: {send-reminder.send_text: {count: 9}}
