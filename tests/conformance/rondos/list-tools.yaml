rondo:
  - list_tools: true
    expect: {type: array}
