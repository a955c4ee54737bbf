rondo:
  - tool: add_numbers
    args: {a: 2, b: 3}
    expect: {contains: 5}
