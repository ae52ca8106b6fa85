goal: Find the sales to plan for in the next quarter, if they are certain enough
# region steps
steps:
  - { id: demand, tool: forecast, files: '${files}', input: { horizon: 3 } }
  - id: gate
    specialist: uncertainty.gate
    input: { name: demand, interval: '${steps.demand.series[0].total}', above: 3000, otherwise: ask }
  - id: monthly
    when: steps.gate.passed
    tool: calculator
    input: { expression: 'round(${steps.gate.estimate} / 3)' }
# endregion
result: { verdict: '${steps.gate}', monthly: '${has(steps.monthly) ? steps.monthly.result : null}' }
