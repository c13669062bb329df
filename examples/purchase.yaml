# To try it:
#   python examples/shop.py
#   stepwell apply examples/purchase.yaml
#   stepwell run purchase-approval --set item=laptop --set amount=1400 --set requester=ana --set manager=ben
#   stepwell tasks
#   stepwell resolve TOKEN --set approved=true     # once for each approver
name: purchase-approval
description: Two people approve a purchase, and neither is the one who asked. Each is reminded, and a silent manager is replaced by a director.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [item, amount, requester, manager]
  properties:
    item: {type: string}
    amount: {type: number, minimum: 0}
    requester: {type: string, minLength: 1, description: The subject of the token of whoever asks.}
    manager: {type: string, minLength: 1, description: The subject of their manager's token.}
    escalate_after:
      type: string
      title: Ask a director after
      description: A duration, such as 4h or 2d.
      pattern: "^[1-9][0-9]*(ms|s|m|h|d|w)$"
      default: 5d
vars_schema:
  type: object
  properties:
    # Null with authentication off.
    first_approver: {type: [string, "null"], default: null}
$defs:
  decision:
    type: object
    required: [approved]
    properties:
      approved: {type: boolean, title: "Do you approve this purchase?"}

tasks:
  - id: manager
    description: Decide whether your team needs this.
    action:
      type: external
      assignee: "$: input.manager"
      exclude: "$: input.requester"
      input: &request {item: "$: input.item", amount: "$: input.amount", requester: "$: input.requester"}
      result_schema: {$ref: "#/$defs/decision"}
    timeout: "$: input.escalate_after"
    notify:
      every: 2d
      times: 3
      action:
        type: fetch
        url: "${ config.shop_url }/mails"
        body: {to: "$: input.manager", text: &notice "Notice ${ wait.count }: ${ input.item } is in your inbox"}
    on_error: [{code: [external.timeout], goto: $director}]
    set: {first_approver: "$: self.actor"}
    switch:
      - {case: self.result.approved, goto: $finance}
      - raise: {code: rejected, message: The manager said no}

  - id: director
    description: The manager did not decide in time, so it is up to a director.
    action:
      type: external
      assignee: directors
      exclude: "$: input.requester"
      input: *request
      result_schema: {$ref: "#/$defs/decision"}
    timeout: 5d
    notify:
      every: 1d
      action: {type: fetch, url: "${ config.shop_url }/mails", body: {to: directors, text: *notice}}
    on_error: [{code: [external.timeout], raise: {code: unanswered, message: No director decided}}]
    set: {first_approver: "$: self.actor"}
    switch:
      - {case: self.result.approved, goto: $finance}
      - raise: {code: rejected, message: A director said no}

  - id: finance
    description: Decide whether the budget allows this.
    action:
      type: external
      assignee: finance
      exclude: ["$: input.requester", "$: vars.first_approver"]
      input: *request
      result_schema: {$ref: "#/$defs/decision"}
    timeout: 10d
    notify:
      every: 2d
      action: {type: fetch, url: "${ config.shop_url }/mails", body: {to: finance, text: *notice}}
    on_error: [{code: [external.timeout], raise: {code: unanswered, message: Finance did not decide}}]
    output: {by: "$: self.actor"}
    switch:
      - {case: self.result.approved, goto: end}
      - raise: {code: rejected, message: Finance said no}

output:
  approved_by: ["$: vars.first_approver", "$: outputs.finance.by"]

on_end:
  action:
    type: fetch
    url: "${ config.shop_url }/mails"
    body:
      to: "$: input.requester"
      text: '${ input.item }: ${ ending.status == "completed" ? "approved" : "not approved" }'
