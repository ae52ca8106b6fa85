goal: Keep a fact, and find it again
steps:
  - { id: keep, tool: archive, input: { scope: plant, text: The pump in hall B leaks when it is cold } }
  - { id: find, needs: [keep], tool: recall, input: { scope: plant, query: Which pump leaks? } }
result: ${steps.find.results}
