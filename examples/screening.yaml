# To try it:
#   stepwell rules apply examples/rules/card-risk.json
#   stepwell apply examples/screening.yaml
#   stepwell run screen-payment --set amount_cents=90000 --set card.country=PT --set ship_to=PT --wait
name: screen-payment
description: Rules score a card payment. If they reject it, an analyst decides.
input_schema:
  type: object
  required: [amount_cents, card, ship_to]
  properties:
    amount_cents: {type: integer, minimum: 1}
    card:
      type: object
      required: [country]
      properties:
        country: {type: string}
    ship_to: {type: string}
tasks:
  - id: screen
    action:
      type: rules
      name: card-risk
      input: {payload: "$: input"}
      result_schema:
        type: object
        required: [score]
        properties:
          score: {type: integer}
    on_error:
      - code: [rules.rejected]
        goto: $analyst
    output: "$: self.result"
    switch: end

  - id: analyst
    action:
      type: external
      input: {payment: "$: input", reason: "$: error.message"}
      result_schema:
        type: object
        required: [approved]
        properties:
          approved: {type: boolean}
    output: "$: self.result"
    switch: end
output:
  approved: "$: outputs.analyst.approved ?? true"
  score: "$: outputs.screen.score"
