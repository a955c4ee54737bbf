# Needs Node. Every kind of action, on the protocol's reference server.
server:
  command: npx
  args: [--yes, "@modelcontextprotocol/server-everything@2026.8.31", stdio]
rondo:
  - list_tools: true
    grab: ".#.name"
    expect: {has: get-sum}

  - name: text is fitted to the numbers that the tool wants
    tool: get-sum
    args: {a: "2", b: 40}
    grab: {regex: 'is (\d+)'}
    expect: {equals: 42}

  - tool: get-structured-content
    args: {location: Chicago}
    expect:
      - schema: output
      - {grab: .humidity, gte: 0, lte: 100}

  - tool: get-tiny-image
    expect: {matches: '\[image image/png, \d+ bytes\]'}

  - name: a long call reports its progress
    tool: trigger-long-running-operation
    args: {duration: 1, steps: 2}
    timeout: 30s
    expect:
      rule: response.notifications.exists(n, n.method == "notifications/progress")

  - name: a task is awaited
    tool: simulate-research-query
    args: {topic: clay flutes}
    expect: {contains: clay flutes}

  - list_resources: demo://resource/static/
    echo: {first: .0}
  - resource: "{{first}}"
    expect: {starts_with: "#"}

  - prompt: args-prompt
    args: {city: Budrio}
    expect: {grab: .0.content.text, contains: Budrio}

  - request: {method: ping}
    expect: {equals: {}}
