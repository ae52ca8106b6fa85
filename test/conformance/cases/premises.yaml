- name: an effect is stopped when a memory that was read is corrected
  definitions:
    pay: { effect: true, script: [{ note: $input.to }] }
    clerk:
      kind: specialist
      tools: [pay]
      script:
        - { memory: { scope: vendors, method: get, id: bank }, as: record }
        - { when: [$context.attempt, 1], hold: { name: think } }
        - call: { tool: pay, input: { to: $record.text } }
  steps:
    - { client: memory, with: { scope: vendors, method: remember, id: bank, text: old account } }
    - { client: submit, with: { agent: clerk }, as: run }
    - noted: holding think
    - { client: memory, with: { scope: vendors, method: correct, id: bank, text: new account } }
    - release: think
    - { client: wait, with: { id: $run.id }, expect: { status: succeeded } }
    - ledger: [holding think, new account]
    - {
        client: why,
        with: { id: $run.id },
        expect: { nodes: { includes: [{ kind: memory, name: bank, version: 2 }] } },
      }
    - client: impact
      with: { kind: memory, owner: vendors, id: bank }
      until: { nodes: { includes: [{ kind: effect, owner: $run.id }] } }

- name: what is cited by hand counts until it is uncited
  definitions:
    pay: { effect: true, script: [{ note: paid }] }
    clerk:
      kind: specialist
      tools: [pay]
      script:
        - cite: { kind: memory, owner: vendors, id: bank, version: 1 }
        - { try: null, do: [{ call: { tool: pay } }], as: error }
        - uncite: { kind: memory, owner: vendors, id: bank }
        - call: { tool: pay }
        - return: $error.code
  steps:
    - { client: memory, with: { scope: vendors, method: remember, id: bank, text: old account } }
    - { client: memory, with: { scope: vendors, method: correct, id: bank, text: new account } }
    - { client: run, with: { agent: clerk }, expect: { result: premise_withdrawn } }
    - ledger: [paid]

- name: journaled work that rests on a withdrawn memory is not tried again
  definitions:
    pay: { effect: true, script: [{ note: paid }] }
    clerk:
      kind: specialist
      tools: [pay]
      script:
        - { journal: { name: read }, do: [{ memory: { scope: vendors, method: get, id: bank } }, { return: 1 }] }
        - hold: { name: think }
        - call: { tool: pay }
  steps:
    - { client: memory, with: { scope: vendors, method: remember, id: bank, text: old account } }
    - { client: submit, with: { agent: clerk }, as: run }
    - noted: holding think
    - { client: memory, with: { scope: vendors, method: forget, id: bank } }
    - release: think
    - { client: wait, with: { id: $run.id }, expect: { effects: [], cause: { kind: premise_withdrawn } } }
    - ledger: [holding think]

- name: what an agent remembers is a candidate about its run's subject, and has no credential
  definitions:
    clerk:
      kind: specialist
      credentials: [SHOP]
      script:
        - { credential: SHOP, as: secret }
        - memory: { scope: notes, method: remember, id: seen, text: $secret, metadata: { key: $secret } }
        - { when: [$context.attempt, 1], crash: a hiccup }
  steps:
    - { client: run, with: { agent: clerk, subject: ann }, expect: { status: succeeded } }
    - client: memory
      with: { scope: notes, method: history, id: seen }
      expect:
        - {
            status: candidate,
            origin: model,
            subject: ann,
            text: '[credential SHOP]',
            metadata: { key: '[credential SHOP]' },
          }

- name: an agent reports once and under its own name, and rests on the conclusions that it reads
  definitions:
    pay: { effect: true, script: [{ note: paid }] }
    tester:
      kind: specialist
      script:
        - beliefs: { workspace: lab, method: report, hypothesis: h, score: 1, reporter: somebody }
        - { when: [$context.attempt, 1], crash: a hiccup }
    clerk:
      kind: specialist
      tools: [pay]
      script:
        - { beliefs: { workspace: lab, method: get, id: h }, as: belief }
        - note: $belief.status
        - hold: { name: think }
        - { try: null, do: [{ call: { tool: pay } }], as: error }
        - note: $error.code
        - fail: { message: enough, retry: false }
  steps:
    - { client: beliefs, with: { workspace: lab, method: add, id: h, statement: It works } }
    - { client: run, with: { agent: tester }, expect: { status: succeeded } }
    - { client: submit, with: { agent: clerk }, as: run }
    - noted: holding think
    - { client: beliefs, with: { workspace: lab, method: retract, reporter: 'agent:tester' }, expect: { retracted: 1 } }
    - release: think
    - { client: wait, with: { id: $run.id }, expect: { effects: [] } }
    - ledger: [VERIFIED, holding think, premise_withdrawn]
