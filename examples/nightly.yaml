# To try it:
#   python examples/shop.py
#   stepwell apply examples/nightly.yaml
#   stepwell schedules put reminders remind-overdue --cron "0 2 * * *" --tz Europe/Lisbon
#   stepwell run remind-overdue --wait     # or run it now
name: remind-overdue
description: Lists the overdue invoices, and texts each customer as fast as the gateway allows.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
tasks:
  - id: list_overdue
    action:
      type: fetch
      method: GET
      url: "${ config.shop_url }/invoices"
      query: {status: overdue}
      result_schema:
        type: object
        required: [invoices]
        properties:
          invoices:
            type: array
            items:
              type: object
              required: [id, phone]
              properties:
                id: {type: string}
                phone: {type: string}
    on_error:
      - code: ["http.5%", "pre.%", http.timeout, http.disconnected]
        retry: {attempts: 5, delay: 10s}
    switch: next

  # One child for each invoice, four at a time, so that a long list does not crowd out other work.
  - id: remind
    action:
      type: child_list
      name: send-reminder
      over: "$: outputs.list_overdue.invoices"
      concurrency: 4
      result_schema:
        type: object
        required: [invoice, sent]
        properties:
          invoice: {type: string}
          sent: {type: boolean}
    switch: end
output:
  sent: "$: len(filter(outputs.remind, reminder => reminder.sent))"
  unreachable: "$: map(filter(outputs.remind, reminder => !reminder.sent), reminder => reminder.invoice)"

---
name: send-reminder
description: Texts one customer about one invoice.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
input_schema:
  type: object
  required: [id, phone]
  properties:
    id: {type: string}
    phone: {type: string}
tasks:
  - id: send_text
    action:
      type: fetch
      url: "${ config.shop_url }/texts"
      body: {to: "$: input.phone", text: "Invoice ${ input.id } is overdue."}
    # Every process and worker that uses this key shares these five calls a second.
    rate_limit: {key: text-gateway, calls: 5, per: 1s}
    on_error:
      # A 429's Retry-After delays the retry, and holds back the other children too.
      - code: [http.429, http.503, "pre.%"]
        retry: {attempts: 8, delay: 500ms}
      # One bad number must not fail the batch.
      - code: [http.422]
        goto: end
    output: {sent: true}
    switch: end
output:
  invoice: "$: input.id"
  sent: "$: outputs.send_text.sent ?? false"
