# Written by `ocarina play --update`. A value may be replaced by a matcher, such as <string>.
version: 1
snapshots:
  "sells {{quantity}} of 4 › quantity=1, total=350, left=3":
    "sell {name: bread, quantity: {{quantity}}}":
      content:
        - type: text
          text: 1 x bread
        - text: 'Total: $3.50'
          type: text
      structuredContent:
        total_cents: 350
    the stock goes down:
      content:
        - json:
            name: bread
            aisle: bakery
            cents: 350
            stock: 3
          type: text
      structuredContent:
        name: bread
        aisle: bakery
        cents: 350
        stock: 3
  "sells {{quantity}} of 4 › quantity=4, total=1400, left=0":
    "sell {name: bread, quantity: {{quantity}}}":
      content:
        - type: text
          text: 4 x bread
        - text: 'Total: $14.00'
          type: text
      structuredContent:
        total_cents: 1400
    the stock goes down:
      content:
        - json:
            name: bread
            aisle: bakery
            cents: 350
            stock: 0
          type: text
      structuredContent:
        name: bread
        aisle: bakery
        cents: 350
        stock: 0
  does not sell more than it has:
    "sell {name: bread, quantity: 5}":
      content:
        - text: only 4 in stock
          type: text
      isError: true
