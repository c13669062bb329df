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
    pause_ms: {type: integer, minimum: 1, default: 200}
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
    output:
      delivered: "$: self.result.delivered"
      polls: "$: (self.previous.polls ?? 0) + 1"
    switch:
      - case: self.output.delivered
        goto: end
      - case: self.output.polls >= input.max_polls
        raise:
          code: not_delivered
          message: "${ input.parcel } had not arrived after ${ self.output.polls } polls"
      - goto: $pause

  - id: pause
    action: {type: delay, for: "$: input.pause_ms"}
    switch: $check
output:
  polls: "$: outputs.check.polls"
