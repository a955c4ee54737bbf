keys: {context: {}}
rondo:
  - loop: "{{context.toolCalls}}"
    tool: "{{item.name}}"
    args: "{{item.arguments}}"
