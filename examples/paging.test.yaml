# stepwell test examples/paging.test.yaml
definitions: [paging.yaml]
x-customers:
  - &ada {email: ada@example.com, newsletter: true}
  - &bo {email: bo@example.com, newsletter: false}
  - &cy {email: cy@example.com, newsletter: true}
tests:
  - name: each page is asked for with the cursor of the one before
    process: list-customers
    input: {}
    config: {shop_url: "https://shop.example"}
    outcomes:
      read_page:
        - result: {customers: [*ada, *bo], next_cursor: "b/2="}
        - result: {customers: [], next_cursor: c}
        - result: {customers: [*ada, *cy], next_cursor: null}
    expect:
      output: {pages: 3, emails: [ada@example.com, cy@example.com]}
      requests:
        read_page:
          - url: https://shop.example/customers
          - url: https://shop.example/customers?cursor=b%2F2%3D
          - url: https://shop.example/customers?cursor=c

  - name: a page that fails is read again, and counted once
    process: list-customers
    input: {}
    outcomes:
      read_page:
        - error: pre.auth
        - result: {customers: [*ada], next_cursor: b}
        - {status: 429, headers: {Retry-After: "30"}}
        - result: {customers: [*cy], next_cursor: ""}
    expect:
      output: {pages: 2, emails: [ada@example.com, cy@example.com]}
      elapsed: {min: 30s, max: 32s}

  - name: a list that never ends is given up
    process: list-customers
    input: {max_pages: 3}
    outcomes:
      read_page: [{result: {customers: [*ada], next_cursor: again}}]
    expect:
      error_code: too_many_pages
      requests: {read_page: {count: 3}}
