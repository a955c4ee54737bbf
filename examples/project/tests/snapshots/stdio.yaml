# Written by `ocarina play --update`. A value may be replaced by a matcher, such as <string>.
version: 1
snapshots:
  rondo:
    "add_item {name: tea, aisle: drinks, cents: 400}":
      content:
        - json:
            name: tea
            aisle: drinks
            cents: 400
            stock: 0
          type: text
      structuredContent:
        name: tea
        aisle: drinks
        cents: 400
        stock: 0
