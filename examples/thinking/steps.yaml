# Needs Node. The server keeps its history from one call to the next.
server:
  command: npx
  args: [--yes, "@modelcontextprotocol/server-sequential-thinking@2026.8.31"]
rondo:
  - tool: sequentialthinking
    loop: [1, 2, 3]
    args: {thought: "Thought {{item}}", thoughtNumber: "{{item}}", totalThoughts: 3, nextThoughtNeeded: true}
    expect: {grab: .thoughtHistoryLength, equals: "{{item}}"}
