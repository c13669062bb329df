# stepwell test examples/polling.test.yaml
definitions: [polling.yaml]
tests:
  - name: the parcel has arrived by the third poll
    process: track-parcel
    input: {parcel: P-1}
    outcomes:
      check:
        - result: {delivered: false}
        - result: {delivered: false}
        - result: {delivered: true}
    expect:
      status: completed
      path: [check, pause, check, pause, check]
      output: {polls: 3}
      elapsed: 400ms

  - name: it gives up after max_polls
    process: track-parcel
    input: {parcel: P-1, max_polls: 2}
    outcomes:
      check: [{result: {delivered: false}}]  # The last outcome repeats.
    expect:
      status: raised
      error_code: not_delivered
      path: [check, pause, check]
      requests: {check: {count: 2}}

  - name: an answer that does not fit the schema fails the instance
    process: track-parcel
    input: {parcel: P-1}
    outcomes:
      check: [{result: {delivered: soon}}]
    expect:
      status: failed
      error_code: output.invalid
      path: [check]
