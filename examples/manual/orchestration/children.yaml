goal: Research each city
steps:
  # region shown
  - id: trips
    forEach: ${input.cities}
    input: { city: '${item}' }
    budget: { usd: 0.2 }
    plan: # or `planner: travel`, with the `tools` that its plans may use
      steps:
        - { id: find, specialist: researcher, tools: [http.get], input: '${input}' }
      result: ${steps.find}
  # endregion
result: ${steps.trips}
