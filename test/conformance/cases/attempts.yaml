- name: heartbeats keep an attempt for longer than its lease
  definitions:
    slow: { script: [{ hold: { name: work } }, { return: $context.attempt }] }
  steps:
    - { client: submit, with: { agent: slow }, as: run }
    - noted: holding work
    - pause: 10000
    - release: work
    - { client: wait, with: { id: $run.id }, expect: { status: succeeded, result: 1 } }
    - ledger: [holding work]

- name: after kill -9, another worker repeats no finished call and no effect
  worker: { process: own }
  definitions: &replayed
    look: { script: [{ note: looked }, { evidence: { source: shelf, line: 3 } }, { return: $input }] }
    pay: { effect: true, script: [{ note: paid }, { return: receipt }] }
    clerk:
      kind: specialist
      tools: [look, pay]
      script:
        - call: { tool: look, input: { z: [0.1, 1.5e-7, 1e21, 12345678901234567890], é: "\ud83d\0", 😀: 1, ￮: 2 } }
        - { journal: { name: think }, do: [{ note: thought }, { call: { tool: pay } }, { return: 7 }], as: idea }
        - { call: { tool: pay }, as: receipt }
        - memory: { scope: notes, method: remember, text: Seen once }
        - sleep: 1
        - { ask: { text: Go on?, input: { b: 1, a: 2 } }, as: answer }
        - hold: { name: end }
        - return: [$idea, $receipt, $answer]
  steps:
    - { client: submit, with: { agent: clerk }, as: run }
    - { client: asks, until: [{ text: Go on? }], as: asks }
    - { client: answer, with: { id: $asks.0.id, answer: yes } }
    - noted: holding end
    - worker: kill
    - release: end
    - worker: start
    - client: wait
      with: { id: $run.id }
      expect: &whole { result: [7, receipt, yes], steps: { main: { evidence: [{ source: shelf, line: 3 }] } } }
    - ledger: [looked, thought, paid, paid, holding end, holding end]

- name: it goes on from a journal that the TypeScript SDK began
  worker: { process: typescript }
  definitions: *replayed
  steps:
    - { client: submit, with: { agent: clerk }, as: run }
    - { client: asks, until: [{ text: Go on? }], as: asks }
    - { client: answer, with: { id: $asks.0.id, answer: yes } }
    - noted: holding end
    - worker: stop
    - noted: cancelled end
    - release: end
    - worker: start
    - { client: wait, with: { id: $run.id }, expect: *whole }
    - {
        client: memory,
        with: { scope: notes, method: recall, candidates: true },
        expect: { results: [{ version: 1 }] },
      }
    - ledger: [looked, thought, paid, paid, holding end, cancelled end, holding end]

- name: a lost connection loses no attempt, and no event of a watch
  definitions:
    pay: { effect: true, script: [{ hold: { name: pay } }, { note: paid }, { return: $context.attempt }] }
  steps:
    - { client: submit, with: { agent: pay }, as: run }
    - { client: watch, with: { id: $run.id }, later: watch }
    - noted: holding pay
    - line: cut
    - { client: get, with: { id: $run.id }, later: read }
    - release: pay
    - noted: paid
    - line: mended
    - { join: read, expect: { id: $run.id } }
    - { join: watch, expect: { includes: [{ kind: run_ended }] } }
    - { client: get, with: { id: $run.id }, expect: { status: succeeded, result: 1 } }
    - { client: run, with: { agent: pay }, expect: { status: succeeded } }
    - ledger: [holding pay, paid, holding pay, paid]

- name: a drain lets work finish, and takes no more
  worker: { drainMs: 60000 }
  definitions:
    slow: { script: [{ hold: { name: work } }, { return: $context.attempt }] }
  steps:
    - { client: submit, with: { agent: slow }, as: run }
    - noted: holding work
    - { worker: stop, later: stop }
    - pause: 300
    - { client: submit, with: { agent: slow }, as: second }
    - pause: 300
    - release: work
    - join: stop
    - { client: get, with: { id: $run.id }, expect: { status: succeeded, result: 1 } }
    - ledger: [holding work]
    - worker: start
    - { client: wait, with: { id: $second.id }, expect: { status: succeeded, result: 1 } }

- name: work that outlasts a drain is handed back, and uses no retry
  definitions:
    slow: { script: [{ hold: { name: work } }, { return: $context.attempt }] }
  steps:
    - client: submit
      with: { plan: { goal: g, steps: [{ id: a, tool: slow, retries: 0 }], result: '${steps.a}' } }
      as: run
    - noted: holding work
    - worker: stop
    - noted: cancelled work
    - release: work
    - worker: start
    - { client: wait, with: { id: $run.id }, expect: { status: succeeded, result: 2 } }

- name: slots bound the work at once
  definitions:
    narrow: { slots: 2, script: [{ hold: { name: work } }] }
  steps:
    - {
        client: submit,
        with: { plan: { goal: g, steps: [{ id: a, tool: narrow, forEach: [1, 2, 3, 4, 5] }] } },
        as: run,
      }
    - noted: holding work
    - pause: 1000
    - ledger: [holding work, holding work]
    - release: work
    - { client: wait, with: { id: $run.id }, expect: { steps: { a: { output: [null, null, null, null, null] } } } }

- name: cancelling a run reaches its work
  definitions:
    slow: { script: [{ hold: { name: work } }] }
  steps:
    - { client: submit, with: { agent: slow }, as: run }
    - noted: holding work
    - { client: cancel, with: { id: $run.id } }
    - noted: cancelled work
    - { client: wait, with: { id: $run.id }, expect: { status: cancelled } }

- name: an attempt times out
  definitions:
    slow: { script: [{ hold: { name: work } }] }
  steps:
    - client: run
      with: { plan: { goal: g, steps: [{ id: a, tool: slow, timeoutMs: 1000, retries: 0 }] } }
      expect: { status: failed, steps: { a: { cause: { kind: timed_out } } } }
    - noted: cancelled work

- name: an error is retried, unless it says that this would not help
  definitions:
    flaky: { script: [{ when: [$context.attempt, 1], crash: a hiccup }, { return: $context.attempt }] }
    hopeless: { script: [{ note: tried }, { fail: { message: no such order, retry: false } }] }
  steps:
    - { client: run, with: { agent: flaky }, expect: { status: succeeded, result: 2 } }
    - { client: run, with: { agent: hopeless }, expect: { status: failed, reason: { contains: no such order } } }
    - ledger: [tried]

- name: a result that fails its schema is sent back with the reason
  definitions:
    count:
      output: { type: integer }
      script: [{ note: $context.sentBack }, { return: 3, when: [$context.attempt, 2] }]
  steps:
    - { client: run, with: { agent: count }, expect: { status: succeeded, result: 3 } }
    - ledger: [null, { contains: integer }]

- name: a worker whose key is revoked stops, and a key of another role cannot serve
  definitions:
    echo: { script: [{ return: $input }] }
  steps:
    - { client: revokeKey, with: { id: $worker.id } }
    - { worker: stopped, error: { code: unauthenticated } }
    - { client: createKey, with: { name: screen, roles: [reader] }, as: reader }
    - { worker: start, key: $reader.secret, error: { code: forbidden } }
