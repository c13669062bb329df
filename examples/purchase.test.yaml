# stepwell test examples/purchase.test.yaml
definitions: [purchase.yaml]
x-request: &request {item: laptop, amount: 1400, requester: ana, manager: ben}
x-mails: &mails
  manager.notify: [{status: 200}]
  director.notify: [{status: 200}]
  finance.notify: [{status: 200}]
  on_end: [{status: 200}]
x-answers: [&yes {approved: true}, &no {approved: false}]
tests:
  - name: the manager and finance approve, and the requester is told
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{after: 1h, actor: ben, result: *yes}]
      finance: [{after: 1h, actor: cy, groups: [finance], result: *yes}]
    expect:
      output: {approved_by: [ben, cy]}
      requests: {on_end: {count: 1, body: {to: ana, text: "laptop: approved"}}}

  - name: nobody approves twice, or approves their own request
    process: purchase-approval
    input: *request
    outcomes: *mails
    commands:
      - {at: 1h, do: signal, task: manager, actor: ana, admin: true, result: *yes, refused: true}
      - {at: 2h, do: signal, task: manager, actor: ben, result: *yes}
      - {at: 3h, do: signal, task: finance, actor: ben, groups: [finance], result: *yes, refused: true}
      - {at: 4h, do: signal, task: finance, actor: ana, groups: [finance], result: *yes, refused: true}
      - {at: 5h, do: signal, task: finance, actor: cy, groups: [finance], result: *yes}
    expect:
      output: {approved_by: [ben, cy]}

  - name: a silent manager gets three notices, and then a director decides
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{error: external.timeout}]
      director: [{after: 1h, actor: di, groups: [directors], result: *yes}]
      finance: [{actor: cy, groups: [finance], result: *yes}]
    expect:
      elapsed: 5d 1h
      output: {approved_by: [di, cy]}
      requests:
        manager.notify: {count: 3, body: {to: ben, text: "Notice 3: laptop is in your inbox"}}
        finance: {exclude: [ana, di]}

  - name: a requester who names themselves as the manager must wait for a director
    process: purchase-approval
    input: {item: laptop, amount: 1400, requester: ana, manager: ana}
    outcomes:
      <<: *mails
      director: [{actor: di, groups: [directors], result: *no}]
    commands:
      - {at: 1h, do: signal, task: manager, actor: ana, result: *yes, refused: true}
    expect:
      error_code: rejected
      path: [manager, director]

  - name: the manager says no
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{actor: ben, result: *no}]
    expect:
      error_code: rejected
      path: [manager]
      requests: {on_end: {body: {to: ana, text: "laptop: not approved"}}}

  - name: finance says no
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{actor: ben, result: *yes}]
      finance: [{actor: cy, groups: [finance], result: *no}]
    expect:
      error_code: rejected
      path: [manager, finance]

  - name: neither the manager nor a director answers
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{error: external.timeout}]
      director: [{error: external.timeout}]
    expect:
      error_code: unanswered
      elapsed: 10d
      requests: {director.notify: {count: 5}}

  - name: finance does not answer
    process: purchase-approval
    input: *request
    outcomes:
      <<: *mails
      manager: [{actor: ben, result: *yes}]
      finance: [{error: external.timeout}]
    expect:
      error_code: unanswered
      elapsed: 10d
