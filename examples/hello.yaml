# To try it:
#   stepwell apply examples/hello.yaml
#   stepwell run hello --set name=Ada --wait
name: hello
description: The smallest useful process. It needs no service.
input_schema:
  type: object
  properties:
    name: {type: string, default: world}
tasks:
  - id: greet
    output:
      greeting: "Hello, ${ input.name }!"
    switch: end
output: "$: outputs.greet"
