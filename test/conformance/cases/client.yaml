- name: JSON comes back as it was sent
  definitions: &echo
    echo: { description: Gives it back, script: [{ return: $input }] }
  steps:
    - client: run
      with:
        agent: echo
        input: &awkward { big: 12345678901234567890, half: "\ud800", nul: "a\0b", none: null, deep: [[{ x: -0.5 }]] }
      expect: { result: *awkward }
    - { client: agents, expect: [{ name: echo, kind: tool, version: '1', description: Gives it back }] }

- name: the same key gives the same run, and is refused for another request
  definitions: *echo
  steps:
    - { client: submit, with: { agent: echo, input: 1, key: k }, as: run }
    - { client: run, with: { agent: echo, input: 1, key: k }, expect: { id: $run.id, result: 1 } }
    - { client: submit, with: { agent: echo, input: 2, key: k }, error: { code: key_reused } }

- name: reads include the client's own writes
  definitions: *echo
  steps:
    - {
        client: submit,
        with: { plan: { goal: Wait, steps: [{ id: a, waitFor: paid }], result: '${steps.a}' } },
        as: run,
      }
    - { client: get, with: { id: $run.id }, expect: { goal: Wait, endedAt: null } }
    - { client: run, with: { agent: echo, subject: ann }, as: second }
    - { client: list, expect: [{ id: $second.id }, { id: $run.id }] }
    - { client: list, with: { query: ann }, expect: [{ id: $second.id, status: succeeded }] }
    - { client: list, with: { pageSize: 1 }, expect: [{ id: $second.id }] }
    - { client: observe, with: { id: $run.id, name: paid, value: 5 }, expect: { observations: { paid: 5 } } }
    - { client: wait, with: { id: $run.id }, expect: { result: 5 } }
    - { client: watch, with: { id: $run.id, afterEvent: 2 }, expect: { includes: [{ kind: run_ended }] } }

- name: a fork runs a step again with another input
  definitions: *echo
  steps:
    - { client: run, with: { agent: echo, input: 1 }, as: run }
    - { client: fork, with: { id: $run.id, stepId: main, input: 2 }, as: fork, expect: { forkedFrom: $run.id } }
    - { client: wait, with: { id: $fork.id }, expect: { result: 2 } }
    - { client: orders, with: { id: $fork.id }, expect: [{ assignee: echo, status: accepted }] }

- name: failures have stable codes
  definitions: *echo
  steps:
    - { client: submit, with: { agent: nobody }, error: { code: agent_unknown, message: { contains: nobody } } }
    - { client: submit, with: { plan: 'goal: g' }, error: { code: plan_invalid } }
    - { client: submit, with: { agent: echo, priority: 101 }, error: { code: input_invalid } }
    - { client: submit, with: { agent: echo, priority: 0.5 }, error: { code: input_invalid } }
    - { client: submit, with: { agent: echo, subject: "\ud800" }, error: { code: input_invalid } }
    - { client: submit, with: { agent: echo, budget: { usd: -1 } }, error: { code: input_invalid } }
    - { client: list, with: { status: dozing }, error: { code: input_invalid } }
    - { client: get, with: { id: 0123456789abcdef0123456789abcdef }, error: { code: not_found } }
    - { client: watch, with: { id: 0123456789abcdef0123456789abcdef }, error: { code: not_found } }
    - { client: list, expect: [] }

- name: a key has its roles, until it is revoked
  definitions: *echo
  steps:
    - { client: createKey, with: { name: screen, roles: [reader] }, as: reader, expect: { tenant: $tenant } }
    - { client: list, key: $reader.secret, expect: [] }
    - { client: submit, key: $reader.secret, with: { agent: echo }, error: { code: forbidden } }
    - { client: list, key: $worker.secret, error: { code: forbidden } }
    - { client: list, key: not-a-key, error: { code: unauthenticated } }
    - { client: revokeKey, with: { id: $reader.id } }
    - { client: list, key: $reader.secret, error: { code: unauthenticated } }

- name: memory is corrected and forgotten
  steps:
    - client: memory
      with: { scope: notes, method: remember, id: home, text: Ann moved to Lyon, source: 'mail:1', metadata: { n: 1 } }
      expect: { outcome: added, id: home, version: 1 }
    - {
        client: memory,
        with: { scope: notes, method: remember, text: Ann buys bread in Lyon, cites: [home] },
        as: bread,
      }
    - { client: memory, with: { scope: notes, method: correct, id: home, text: Ann moved to Nice } }
    - { client: memory, with: { scope: notes, method: get, id: $bread.id }, expect: { status: withdrawn } }
    - client: memory
      with: { scope: notes, method: recall, query: Ann moved }
      expect:
        { results: [{ id: home, text: Ann moved to Nice, version: 2, source: { uri: 'mail:1' }, metadata: { n: 1 } }] }
    - { client: memory, with: { scope: notes, method: forget, id: home } }
    - { client: memory, with: { scope: notes, method: recall, query: Ann }, expect: { results: [] } }
    - { client: memory, with: { scope: notes, method: get, id: other }, error: { code: not_found } }

- name: evidence settles hypotheses
  steps:
    - { client: beliefs, with: { workspace: lab, method: add, id: root }, expect: { added: 1 } }
    - { client: beliefs, with: { workspace: lab, method: add, id: leaf, needs: [root] } }
    - {
        client: beliefs,
        with: { workspace: lab, method: add, id: root, needs: [leaf] },
        error: { code: input_invalid },
      }
    - {
        client: beliefs,
        with: { workspace: lab, method: next },
        as: next,
        expect: { experiment: { hypothesis: root } },
      }
    - client: beliefs
      with: { workspace: lab, method: report, hypothesis: root, score: 0, lease: $next.experiment.lease }
      expect: { receipts: [{ hypothesis: { status: INVALIDATED } }] }
    - { client: beliefs, with: { workspace: lab, method: get, id: leaf }, expect: { status: PRUNED } }

- name: a trigger starts a run for a new memory
  definitions: *echo
  steps:
    - client: putTrigger
      with: { name: noticed, memory: { scope: inbox }, agent: echo, input: { text: '${event.text}' } }
      expect: { name: noticed, paused: false }
    - { client: memory, with: { scope: inbox, method: remember, text: A letter } }
    - { client: trigger, with: { method: get, name: noticed }, until: { firings: [{ status: started }] }, as: trigger }
    - { client: wait, with: { id: $trigger.firings.0.runId }, expect: { result: { text: A letter } } }
    - { client: trigger, with: { method: pause, name: noticed }, expect: { paused: true } }
    - { client: trigger, with: { method: delete, name: noticed } }
    - { client: trigger, with: { method: get, name: noticed }, error: { code: not_found } }
