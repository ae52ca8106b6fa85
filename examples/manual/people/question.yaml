goal: Choose a seat
steps:
  - { id: check, tool: seats.free }
  # region shown
  - id: seat
    question: Which seat to ${input.city}?
    input: { free: '${steps.check.seats}' } # shown with the question
    outputSchema: { enum: [aisle, window] }
    defaultAnswer: aisle # if it expires
  # endregion
result: ${steps.seat}
