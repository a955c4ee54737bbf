# It tries every tool, with all the arguments that any of them requires. Only one may be called.
rondo:
  - {list_tools: true, grab: .#.name, echo: tools}
  - tool: "{{item}}"
    loop: "{{tools}}"
    args: {region: north, value: a, data: {}, items: [], nil: null, score: 1.5, field1: a, field2: b}
    ignore_errors: true
    collect: outputs
  - value: "{{outputs}}"
    expect: {rule: 'output.filter(text, !text.startsWith("the protocol forbids")).size() == 1'}
