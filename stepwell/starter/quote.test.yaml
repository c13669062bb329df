# yaml-language-server: $schema=.test-schema.json
definitions: [quote.yaml]
tests:
  - name: three packets of tea cost 13.50
    process: quote
    input: {item: tea, quantity: 3}
    outcomes:
      price: {handler: "handlers.py:price"}
    expect:
      output: {total: 13.50}

  - name: an item that is not sold gets no quote
    process: quote
    input: {item: caviar, quantity: 1}
    outcomes:
      price: {handler: "handlers.py:price"}
    expect:
      status: raised
      error_code: not_sold
