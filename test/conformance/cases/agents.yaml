- name: the context tells of the work order
  definitions:
    echo: { script: [{ return: $input }] }
    clerk:
      kind: specialist
      script:
        - { file: a.txt, as: text }
        - return: [$context.tenant, $context.stepId, $context.subject, $context.objective, $context.allowedTools, $text]
  steps:
    - client: run
      with:
        subject: ann
        files: { a.txt: héllo }
        plan:
          goal: g
          steps: [{ id: a, specialist: clerk, objective: Read it, tools: [echo], files: [a.txt] }]
          result: ${steps.a}
      expect: { result: [$tenant, a, ann, Read it, [echo], héllo] }

- name: a tool that the order does not allow is refused, and counted once
  definitions:
    secret: { script: [{ note: called }] }
    clerk:
      kind: specialist
      script:
        - { try: null, do: [{ call: { tool: secret } }], as: error }
        - { when: [$context.attempt, 1], crash: a hiccup }
        - return: $error.message
  steps:
    - { client: run, with: { agent: clerk }, expect: { result: { contains: does not allow }, refusals: 1 } }
    - ledger: []

- name: a tool's bad output is an error of its caller's
  definitions:
    count: { output: { type: integer }, script: [{ return: many }] }
    clerk: { kind: specialist, tools: [count], script: [{ try: null, do: [{ call: { tool: count } }] }] }
  steps:
    - { client: run, with: { agent: clerk }, expect: { result: { code: output_invalid } } }

- name: journaled work that fails is done again, and work that finished is not
  definitions:
    clerk:
      kind: specialist
      script:
        - { journal: { name: step }, do: [{ note: first }, { evidence: { source: first } }] }
        - { journal: { name: step }, do: [{ note: second }, { when: [$context.attempt, 1], crash: a hiccup }] }
  steps:
    - { client: run, with: { agent: clerk }, expect: { steps: { main: { evidence: [{ source: first }] } } } }
    - ledger: [first, second, second]

- name: a budget of money is reserved first, and charged as reported
  definitions:
    quote: { cost: { usd: 0.4 }, script: [{ note: quoted }] }
    clerk:
      kind: specialist
      tools: [quote]
      script:
        - { journal: { name: think, cost: { usd: 0.9, tokens: 99 } }, do: [{ usage: { usd: 0.25, tokens: 10 } }] }
        - call: { tool: quote, input: { n: 1 } }
        - { try: null, do: [{ call: { tool: quote, input: { n: 2 } } }] }
  steps:
    - client: run
      with: { agent: clerk, budget: { usd: 1 } }
      expect: { result: { code: budget_exhausted }, usage: { usd: 0.65, tokens: 10 } }
    - ledger: [quoted]

- name: a budget of steps bounds the calls
  definitions:
    look: { script: [{ note: looked }] }
    clerk:
      kind: specialist
      tools: [look]
      budget: { steps: 2 } # its own order is one
      script: [{ call: { tool: look } }, { call: { tool: look } }]
  steps:
    - { client: run, with: { agent: clerk }, expect: { status: failed, cause: { kind: budget_exhausted } } }
    - ledger: [looked]

- name: questions wait together, with no slot, and one expires to its default
  definitions:
    agent:
      kind: specialist
      slots: 1
      script:
        - together: null
          do:
            - [{ ask: { text: Which seat?, schema: { enum: [aisle, window] } } }]
            - [{ ask: { text: Any meal?, expiresMs: 200, defaultAnswer: none } }]
  steps:
    - { client: submit, with: { agent: agent }, as: run }
    - { client: submit, with: { agent: agent }, as: other }
    - { client: asks, until: [{ text: Which seat? }, { text: Which seat? }] }
    - { client: asks, with: { runId: $run.id }, as: asks }
    - { client: answer, with: { id: $asks.0.id, answer: roof }, error: { code: input_invalid } }
    - { client: answer, with: { id: $asks.0.id, answer: window } }
    - { client: wait, with: { id: $run.id }, expect: { result: [window, none] } }

- name: an approval inside journaled work frees the slot
  definitions:
    pay: { effect: true, approval: true, script: [{ note: paid }, { return: receipt }] }
    clerk: { kind: specialist, tools: [pay], script: [{ journal: { name: turn }, do: [{ call: { tool: pay } }] }] }
  steps:
    - { client: submit, with: { agent: clerk }, as: run }
    - { client: get, with: { id: $run.id }, until: { status: waiting }, as: waiting }
    - { client: approve, with: { id: $waiting.asks.0.id } }
    - { client: wait, with: { id: $run.id }, expect: { result: receipt } }
    - ledger: [paid]

- name: a long sleep resumes in another attempt
  definitions:
    clerk:
      kind: specialist
      script: [{ journal: { name: before }, do: [{ note: before }] }, { sleep: 4000 }, { return: $context.attempt }]
  steps:
    - { client: submit, with: { agent: clerk }, as: run }
    - { client: wait, with: { id: $run.id }, expect: { result: 2 } }
    - ledger: [before]

- name: children give their results, or an error to catch
  definitions:
    echo: { script: [{ return: $input }] }
    helper: { kind: specialist, script: [{ note: helped }, { call: { tool: echo, input: $input } }] }
    broken: { kind: specialist, script: [{ fail: { message: out of ink, retry: false } }] }
    lead:
      kind: specialist
      tools: [echo]
      delegates: [helper, broken]
      script:
        - { delegate: { agent: helper, input: { n: 1 }, tools: [echo] }, as: one }
        - delegate: { plan: { goal: g, steps: [{ id: a, tool: echo, input: 2 }], result: '${steps.a}' } }
          as: two
        - { try: null, do: [{ delegate: { agent: broken } }], as: three }
        - return: [$one, $two, $three]
  steps:
    - client: run
      with: { agent: lead }
      expect: { result: [{ n: 1 }, 2, { code: child_failed, message: { contains: out of ink } }] }
    - ledger: [helped]

- name: a handoff carries a receipt, and an escalation asks a person
  definitions:
    billing: { kind: specialist, script: [{ note: [$input, $context.receipt] }, { escalate: Too large for me }] }
    triage:
      kind: specialist
      handoffs: [billing]
      script:
        - { try: null, do: [{ handOff: { to: legal } }], as: error }
        - note: $error.message
        - handOff: { to: billing, input: { order: 17 }, note: About money }
        - note: never
  steps:
    - { client: submit, with: { agent: triage }, as: run }
    - { client: asks, until: [{ kind: question, text: { contains: Too large for me } }], as: asks }
    - { client: answer, with: { id: $asks.0.id, answer: settled } }
    - { client: wait, with: { id: $run.id }, expect: { result: settled } }
    - ledger: [{ contains: not to legal }, [{ order: 17 }, { number: 1, from: triage, note: About money }]]

- name: a planner is told what brought its plan down
  definitions:
    check: { script: [{ return: { status: $input.mode } }] }
    trip:
      kind: planner
      script:
        - note: [$repair.version, $repair.reason.kind, $repair.reason.assumption, $repair.observation]
        - when: [$repair.version, 1]
          return: { goal: g, steps: [{ id: b, tool: check, input: { mode: bus } }], result: '${steps.b.status}' }
          as: plan
        - when: [$repair.version, null]
          return: '{goal: g, assumptions: {runs: steps.a.status == "ok"}, steps: [{id: a, tool: check, input: {mode: off}}]}'
  steps:
    - { client: run, with: { agent: trip }, expect: { result: bus, plans: [{ status: superseded }, { version: 2 }] } }
    - ledger: [[null, null, null, null], [1, assumption_broken, runs, { status: 'off' }]]

- name: streamed text reaches a watcher whole, without a credential that is cut in two
  definitions:
    writer:
      kind: specialist
      credentials: [SHOP]
      script: [{ stream: ['Once 😀 ', 'upon s3cret/', 't0ken+value ', a time] }]
  steps:
    - { client: submit, with: { agent: writer }, as: run }
    - { client: watch, with: { id: $run.id }, text: 'Once 😀 upon [credential SHOP] a time' }

- name: a credential is only for those that list it, and is struck from all that is sent
  definitions:
    leak:
      credentials: [SHOP]
      script:
        - { credential: SHOP, as: secret }
        - note: $secret
        - evidence: { source: $secret }
        - return: [$secret, '?token=s3cret%2Ft0ken%2bvalue']
    loud:
      { credentials: [SHOP], script: [{ credential: SHOP, as: secret }, { fail: { message: $secret, retry: false } }] }
    nosy: { script: [{ credential: SHOP }] }
    clerk: { kind: specialist, tools: [leak], script: [{ call: { tool: leak }, as: seen }, { note: $seen }] }
  steps:
    - client: run
      with: { agent: leak }
      expect:
        result: &struck ['[credential SHOP]', '?token=[credential SHOP]']
        steps: { main: { evidence: [{ source: '[credential SHOP]' }] } }
    - { client: run, with: { agent: loud }, expect: { reason: { contains: '[credential SHOP]' } } }
    - { client: run, with: { agent: nosy }, expect: { reason: { contains: does not list SHOP } } }
    - { client: run, with: { agent: clerk }, expect: { status: succeeded } }
    - ledger: [Bearer s3cret/t0ken+value, Bearer s3cret/t0ken+value, *struck]
