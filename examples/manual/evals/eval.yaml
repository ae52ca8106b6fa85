tasks: tasks.jsonl # or a list
check: result.answer.contains(expected)
variants: # the others are compared with the first
  one: my-agent
  manager: { plan: manager.yaml }
  team: { agent: my-team, input: { depth: 2 } }
