rondo:
  - __WORD__: world
    expect: {equals: "Hello, world!"}
