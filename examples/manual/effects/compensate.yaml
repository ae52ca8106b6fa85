goal: Book a room and a flight, or neither
steps:
  # region shown
  - id: hotel
    tool: hotels.book
    compensate: { tool: hotels.cancel, input: { booking: '${output.id}' } }
  # endregion
  - { id: flight, needs: [hotel], tool: flights.book }
