# Each test and row has fresh bread, in an aisle that no other file uses.
before_each:
  - tool: add_item
    args: {name: bread, aisle: bakery, cents: 350, stock: 4}
after_each:
  - tool: clear_aisle
    args: {aisle: bakery}

tests:
  - name: sells {{quantity}} of 4
    data:
      - {quantity: 1, total: 350, left: 3}
      - {quantity: 4, total: 1400, left: 0}
    steps:
      - tool: sell
        args: {name: bread, quantity: "{{quantity}}"}
        expect: {grab: .total_cents, equals: "{{total}}"}
      - name: the stock goes down
        tool: get_item
        args: {name: bread}
        expect: {grab: .stock, equals: "{{left}}"}

  - name: does not sell more than it has
    steps:
      - tool: sell
        args: {name: bread, quantity: 5}
        expect: {is_error: true}
