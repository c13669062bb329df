# To try it (docs/guides.md explains it):
#   python examples/shop.py
#   stepwell apply examples/paging.yaml
#   stepwell run list-customers --wait
name: list-customers
description: Reads every page of the shop's customers, behind OAuth, and gives those who take the newsletter.
config_schema:
  type: object
  properties:
    shop_url: {type: string, default: "http://127.0.0.1:8449"}
    # Only a mock's secret belongs in a file. Make a real one `required`, with no default.
    client_secret: {type: string, secret: true, default: open-sesame}
input_schema:
  properties:
    max_pages: {type: integer, minimum: 1, default: 100}
vars_schema:
  properties:
    cursor: {type: string}
    pages: {type: integer, default: 0}
    emails: {type: array, items: {type: string}, default: []}
tasks:
  - id: read_page
    action:
      type: fetch
      method: GET
      url: "${ config.shop_url }/customers"
      query: {cursor: "$: vars.cursor"}
      auth:
        oauth2:
          token_url: "${ config.shop_url }/token"
          client_id: stepwell
          client_secret: "$: config.client_secret"
      result_schema:
        required: [customers]
        properties:
          next_cursor: {type: [string, "null"]}
          customers:
            items:
              required: [email, newsletter]
              properties: {email: {type: string}, newsletter: {type: boolean}}
    on_error:
      - code: ["pre.%", http.429, "http.5%", http.timeout, http.disconnected]
        retry: {attempts: 5, delay: 500ms}
    set:
      cursor: "$: self.result.next_cursor"
      pages: "$: vars.pages + 1"
      emails: "$: concat(vars.emails, map(filter(self.result.customers, c => c.newsletter), c => c.email))"
    switch:
      - case: (vars.cursor ?? "") == ""
        goto: end
      - case: vars.pages >= input.max_pages
        raise: {code: too_many_pages, message: "The list had not ended after ${ vars.pages } pages"}
      - goto: $read_page
output:
  pages: "$: vars.pages"
  emails: "$: unique(vars.emails)"
