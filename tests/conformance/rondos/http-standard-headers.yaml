rondo:
  - {list_tools: true, grab: .#.name, echo: tools}
  - {tool: "{{item}}", loop: "{{tools}}"}
  - {list_resources: true, echo: uris}
  - {resource: "{{item}}", loop: "{{uris}}"}
  - {list_prompts: true, grab: .#.name, echo: prompts}
  - {prompt: "{{item}}", loop: "{{prompts}}"}
