name: librarian
instructions: Answer from the notes, and say which one you read.
model: { name: qwen3:8b, url: 'http://127.0.0.1:11434/v1' }
mcpServers:
  notes: { command: node, args: [examples/manual/tools/notes-server.js], readOnly: true }
delegates:
  - { name: sums, instructions: Do the arithmetic., tools: [calculator] }
check: size(output.answer) < 2000
