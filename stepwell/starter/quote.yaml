# yaml-language-server: $schema=.process-schema.json
name: quote
description: Prices an order. The step `price` is a Python function, in handlers.py.
input_schema:
  type: object
  required: [item, quantity]
  properties:
    item: {type: string}
    quantity: {type: integer, minimum: 1}
tasks:
  - id: price
    action:
      type: external
      input: {item: "$: input.item", quantity: "$: input.quantity"}
      result_schema:
        type: object
        required: [total]
        properties:
          total: {type: number}
      raises:
        unknown_item: null
    timeout: 1m
    on_error:
      - code: [unknown_item]
        raise: {code: not_sold, message: "The shop does not sell ${ input.item }"}
    output: "$: self.result"
    switch: end
output: {total: "$: outputs.price.total"}
