goal: Have one agent do the task
steps:
  - { id: work, specialist: my-agent, tools: [calculator], input: '${input}' }
result: ${steps.work}
