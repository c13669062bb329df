# stepwell test examples/hello.test.yaml
definitions: [hello.yaml]
tests:
  - name: it greets by name
    process: hello
    input: {name: Ada}
    expect:
      status: completed
      path: [greet]
      output: {greeting: "Hello, Ada!"}

  - name: without a name it greets the world
    process: hello
    input: {}
    expect:
      status: completed
      output: {greeting: "Hello, world!"}
