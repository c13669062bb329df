description: The server's health, metrics and descriptions of itself.

operations:
  health:
    description: >-
      It is a 503 if the database takes over 2 seconds. While work is on hold after a restore,
      `status` is `restored`, with a `reason`.
    replies:
      200:
        description: The database answers.
        schema: Health
        example: {status: ok, database: postgres}

  metrics:
    description: Any one API server gives them all.
    replies:
      200:
        description: The metrics.
        type: text/plain
        schema: Metrics
        example: |
          # TYPE stepwell_workers gauge
          stepwell_workers{pool="default"} 2.0

  get_process_schema:
    description: It checks a definition's shape. Only the server checks its expressions and types.
    needs_database: false
    replies:
      200:
        description: The schema, of which the example shows the start.
        schema: Document
        example: {$schema: "https://json-schema.org/draft/2020-12/schema", type: object}

  get_openapi_document:
    description: Each operation names the permission that it needs in `x-permission`.
    needs_database: false
    replies:
      200:
        description: This document, of which the example shows the start.
        schema: Document
        example: {openapi: 3.1.0, info: {title: Stepwell}}
