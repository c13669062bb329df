# To try it:
#   python examples/shop.py
#   stepwell apply examples/polling.yaml
#   stepwell run track-parcel --set parcel=P-1 --wait
name: track-parcel
description: Asks the shop where a parcel is until it arrives, and gives up after max_polls.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [parcel]
  properties:
    parcel: {type: string}
    max_polls: {type: integer, minimum: 1, default: 10}
    pause: {type: string, pattern: "^[0-9]+(ms|s|m|h|d)$", default: 200ms}
vars_schema:
  properties:
    polls: {type: integer, default: 0}
tasks:
  - id: check
    action:
      type: fetch
      method: GET
      url: "${ config.shop_url }/parcels"
      query: {id: "$: input.parcel"}
      result_schema:
        type: object
        required: [delivered]
        properties:
          delivered: {type: boolean}
    set: {polls: "$: vars.polls + 1"}
    switch:
      - case: self.result.delivered
        goto: end
      - case: vars.polls >= input.max_polls
        raise:
          code: not_delivered
          message: "${ input.parcel } had not arrived after ${ vars.polls } polls"
      - goto: $pause

  - id: pause
    action: {type: delay, for: "$: input.pause"}
    switch: $check
output:
  polls: "$: vars.polls"
