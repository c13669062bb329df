# stepwell test examples/screening.test.yaml
definitions: [screening.yaml]
rulesets: [rules/card-risk.json]  # The rules really run, so `screen` needs no outcome.
tests:
  - name: the rules clear a large payment that stays at home
    process: screen-payment
    input: {amount_cents: 90000, card: {country: PT}, ship_to: PT}
    expect:
      status: completed
      path: [screen]
      output: {approved: true, score: 40}

  - name: a large payment that ships abroad goes to an analyst, who refuses it
    process: screen-payment
    input: {amount_cents: 90000, card: {country: PT}, ship_to: NZ}
    outcomes:
      analyst: [{result: {approved: false}}]
    expect:
      status: completed
      path: [screen, analyst]
      output: {approved: false, score: null}
