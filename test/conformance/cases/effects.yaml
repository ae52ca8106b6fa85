- name: an effect waits for approval, and runs once with the edited arguments
  definitions: &refunds
    refund:
      effect: true
      approval: args.amount > 50
      input: { type: object, required: [amount], properties: { amount: { type: number } } }
      script: [{ note: $input.amount }, { return: refunded }]
    support:
      kind: specialist
      tools: [refund]
      script: [{ try: null, do: [{ call: { tool: refund, input: $input } }] }]
  steps:
    - { client: run, with: { agent: support, input: { amount: 5 } }, expect: { result: refunded, asks: [] } }
    - { client: submit, with: { agent: support, input: { amount: 80 } }, as: run }
    - { client: asks, until: [{ kind: approval, tool: refund, input: { amount: 80 }, runId: $run.id }], as: asks }
    - { client: approve, with: { id: $asks.0.id, input: { amount: all } }, error: { code: input_invalid } }
    - { client: approve, with: { id: $asks.0.id, input: { amount: 60 } }, expect: { status: approved } }
    - { client: deny, with: { id: $asks.0.id }, error: { code: already_closed } }
    - { client: wait, with: { id: $run.id }, expect: { result: refunded, effects: [{ status: happened }] } }
    - ledger: [5, 60]

- name: a denial is an error that the agent can catch
  definitions: *refunds
  steps:
    - { client: submit, with: { agent: support, input: { amount: 80 } }, as: run }
    - { client: asks, until: [{ kind: approval }], as: asks }
    - { client: deny, with: { id: $asks.0.id, reason: no receipt } }
    - client: wait
      with: { id: $run.id }
      expect: { result: { code: denied, message: { contains: no receipt } }, refusals: 1 }
    - ledger: []

- name: bad input never reaches the gate
  definitions: *refunds
  steps:
    - client: run
      with: { agent: support, input: { amount: '80' } }
      expect: { result: { message: { contains: 'the input does not suit refund: /amount' } }, effects: [], asks: [] }

- name: equal calls are effects of their own, and a retry repeats none
  definitions:
    pay: { effect: true, script: [{ note: paid }, { return: $context.idempotencyKey }] }
    clerk:
      kind: specialist
      tools: [pay]
      script:
        - { together: null, do: [[{ call: { tool: pay } }], [{ call: { tool: pay } }]] }
        - { call: { tool: pay }, as: key }
        - { when: [$context.attempt, 1], crash: a hiccup }
        - return: $key
  steps:
    - { client: run, with: { agent: clerk }, as: run, expect: { status: succeeded } }
    - { client: get, with: { id: $run.id }, expect: { effects: [{}, {}, { idempotencyKey: $run.result }] } }
    - ledger: [paid, paid, paid]

- name: a key makes an effect happen once across runs
  definitions:
    pay: { effect: true, key: 'pay:${args.order}', script: [{ note: paid }, { return: $context.runId }] }
  steps:
    - { client: run, with: { agent: pay, input: { order: 17 } }, as: first }
    - { client: run, with: { agent: pay, input: { order: 17 } }, expect: { result: $first.id } }
    - ledger: [paid]

- name: an unknown outcome waits for a person, and one that did not happen is tried again
  definitions:
    lost: { effect: true, script: [{ note: lost }, { crash: the line broke }] }
    busy:
      effect: true
      script: [{ note: busy }, { when: [$context.attempt, 1], fail: { message: try later, happened: false } }]
  steps:
    - { client: submit, with: { agent: lost }, as: run }
    - { client: get, with: { id: $run.id }, until: { status: waiting, effects: [{ status: unknown }] } }
    - { client: settle, with: { id: $run.id, stepId: main, happened: true, output: { by: hand } } }
    - { client: wait, with: { id: $run.id }, expect: { status: succeeded, result: { by: hand } } }
    - { client: run, with: { agent: busy }, expect: { status: succeeded } }
    - ledger: [lost, busy, busy]

- name: an idempotent effect is tried again with the same key
  definitions:
    pay:
      effect: true
      idempotent: true
      script: [{ note: $context.idempotencyKey }, { when: [$context.attempt, 1], crash: the line broke }]
  steps:
    - { client: run, with: { agent: pay }, as: run, expect: { status: succeeded } }
    - ledger: [$run.effects.0.idempotencyKey, $run.effects.0.idempotencyKey]

- name: a reconciler settles what was lost
  definitions:
    found:
      effect: true
      script: [{ note: sent }, { crash: the line broke }]
      reconcile: [{ return: { found: true, output: [$input.order, $context.idempotencyKey] } }]
    missing:
      effect: true
      finalAfterMs: 0
      script: [{ note: missing }, { when: [$context.attempt, 1], crash: the line broke }, { return: again }]
      reconcile: [{ return: { found: false } }]
  steps:
    - { client: run, with: { agent: found, input: { order: 17 } }, as: run }
    - { client: get, with: { id: $run.id }, expect: { result: [17, $run.effects.0.idempotencyKey] } }
    - { client: run, with: { agent: missing }, expect: { result: again } }
    - ledger: [sent, missing, missing]

- name: an effect under way outlives a cancellation, and is then compensated
  definitions:
    book: { effect: true, compensation: unbook, script: [{ hold: { name: book, stubborn: true } }, { return: seat 4 }] }
    unbook: { effect: true, script: [{ note: $input }] }
  steps:
    - { client: submit, with: { agent: book, input: { city: Nice } }, as: run }
    - noted: holding book
    - { client: cancel, with: { id: $run.id } }
    - pause: 500
    - release: book
    - client: wait
      with: { id: $run.id }
      expect: { status: cancelled, effects: [{ status: compensated }, { tool: unbook, status: happened }] }
    - ledger: [holding book, { args: { city: Nice }, output: seat 4 }]

- name: a broken assumption stops an effect
  definitions:
    pay: { effect: true, script: [{ note: paid }] }
    clerk: { kind: specialist, script: [{ hold: { name: think } }, { call: { tool: pay } }] }
  steps:
    - client: submit
      with:
        plan:
          goal: g
          assumptions: { open: '!has(observations.shut)' }
          steps: [{ id: a, specialist: clerk, tools: [pay], assumes: [open] }]
      as: run
    - noted: holding think
    - { client: observe, with: { id: $run.id, name: shut, value: true } }
    - release: think
    - { client: wait, with: { id: $run.id }, expect: { status: abandoned, effects: [] } }

- name: an isolated specialist only proposes
  definitions:
    write: { effect: true, script: [{ note: $input }] }
    editor:
      kind: specialist
      script: [{ call: { tool: write, input: { text: draft } }, as: output }, { note: [$context.isolated, $output] }]
  steps:
    - client: run
      with:
        plan:
          goal: g
          steps: [{ id: a, specialist: editor, tools: [write], isolated: true }, { id: b, commit: a }]
      expect: { status: succeeded, steps: { a: { proposal: [{ tool: write, input: { text: draft } }] } } }
    - ledger: [[true, null], { text: draft }]
