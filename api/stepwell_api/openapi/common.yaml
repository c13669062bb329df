info:
  title: Stepwell
  description: >-
    Store definitions, start instances of them, and follow, steer and answer those instances.
    A body is UTF-8 JSON in which unknown fields are refused and `null` leaves an optional field out.
    An unknown query parameter is refused, and an empty one is ignored.
    Numbers keep every digit, and times are UTC.
    A 4xx changes nothing.

bearer:
  type: http
  scheme: bearer
  description: >-
    A token that holds the operation's `x-permission`, or `admin`. A server that listens only on
    loopback asks for none unless `STEPWELL_AUTH` is true.

# Each is a file in operations/, where an operation has the name of its view and these keys:
#   description
#   fields          what each field and parameter means, where its file or this one does not say
#   headers         the headers that it reads
#   body_schema     for a body that no marshmallow schema reads
#   parameters, body  the example request
#   replies         by status: a description, the name of a schema in replies.py, and an example
#   errors          by status, beyond the usual ones: a description and an example's text
#   needs_database  false if it never answers 503
tags: [definitions, channels, instances, lifecycle, external-tasks, rulesets, schedules, tokens, server]

fields:
  limit: The most items on the page. Absent or 0 gives 20, and more than 100 gives 100.
  order: The default is `desc`, but `asc` for channels and schedules.
  after: An earlier reply's `page.after`, sent with the same filters, `sort` and `order`.
  before: An earlier reply's `page.before`, in place of `after`.
  created_after: Keeps what was made at or after this time, in Unix milliseconds.
  created_before: Keeps what was made before this time, in Unix milliseconds. 0 is no bound.
  updated_after: Keeps what last changed at or after this time, in Unix milliseconds.
  updated_before: Keeps what last changed before this time, in Unix milliseconds. 0 is no bound.
  id: {description: The instance's id., format: uuid}

errors:
  400: [Sending it again unchanged will not help., the query string is not UTF-8]
  401: ["The token is missing, unknown or revoked.", the token is unknown or revoked]
  403:
    - The token lacks the permission or, with authentication off, the request came from another site.
    - the token lacks the permission "PERMISSION"
  413: [The body is too large., the body is over the limit of 10 MiB]
  500: [A bug in Stepwell., a fault in Stepwell; the server's log has the details]
  503:
    - Postgres is out of reach. A write that was cut off may have committed.
    - the database cannot be reached
