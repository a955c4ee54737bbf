rondo:
  - {list_tools: true, grab: .0.name, echo: first}
  - tool: "{{first}}"
