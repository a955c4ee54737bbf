# Over stdio a stray `print` gets among the messages, and the exit status shows a crash on the way out.
# `strict` fails the run for either.
server: shop-stdio
rondo:
  - tool: add_item
    args: {name: tea, aisle: drinks, cents: 400}
    expect: {grab: .stock, equals: 0}
