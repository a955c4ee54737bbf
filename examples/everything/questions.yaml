# Needs Node. A server that asks: for a form to be filled in, for a model's reply, and for roots.
server:
  command: npx
  args: [--yes, "@modelcontextprotocol/server-everything@2026.8.31", stdio]
  roots: [{uri: "{{rondo_dir}}", name: examples}]
llm:
  - prompt: "Resource trigger-sampling-request context: Name a tune"
    response: Song of Storms
rondo:
  - tool: trigger-elicitation-request
    answers:
      - accept: {name: Saria, integer: 7}
    expect: {contains: ["Name: Saria", "Integer: 7"]}

  - tool: trigger-elicitation-request
    answers:
      - decline: true
    expect: {contains: declined}

  - name: a step's own answer comes first
    tool: trigger-sampling-request
    args: {prompt: Name a tune}
    answers:
      - sample: Minuet of Forest
    expect: {contains: Minuet of Forest}

  - name: otherwise a round with the same prompt answers
    tool: trigger-sampling-request
    args: {prompt: Name a tune}
    expect: {contains: Song of Storms}

  - tool: get-roots-list
    expect: {contains: [examples, "file://"]}

  - name: a task asks on its way
    tool: simulate-research-query
    args: {topic: clay, ambiguous: true}
    answers:
      - accept: {interpretation: historical}
    expect: {contains: clay (historical)}
