# Written by `ocarina play --update`. A value may be replaced by a matcher, such as <string>.
version: 1
snapshots:
  "lists every fruit in pages of {{limit}} › limit=2":
    "list_items {aisle: fruit, limit: {{limit}}}":
      output:
        - name: apple
          aisle: fruit
          cents: 50
          stock: 30
        - name: fig
          aisle: fruit
          cents: 125
          stock: 8
        - name: lemon
          aisle: fruit
          cents: 45
          stock: 20
        - name: pear
          aisle: fruit
          cents: 80
          stock: 12
        - name: quince
          aisle: fruit
          cents: 210
          stock: 0
  "lists every fruit in pages of {{limit}} › limit=5":
    "list_items {aisle: fruit, limit: {{limit}}}":
      output:
        - name: apple
          aisle: fruit
          cents: 50
          stock: 30
        - name: fig
          aisle: fruit
          cents: 125
          stock: 8
        - name: lemon
          aisle: fruit
          cents: 45
          stock: 20
        - name: pear
          aisle: fruit
          cents: 80
          stock: 12
        - name: quince
          aisle: fruit
          cents: 210
          stock: 0
  an unknown aisle is empty:
    "list_items {aisle: toys}":
      content:
        - json:
            items: []
            next_cursor: null
          type: text
      structuredContent:
        items: []
        next_cursor: null
  shows an item in three ways at once:
    "get_item {name: fig}":
      content:
        - json:
            name: fig
            aisle: fruit
            cents: 125
            stock: 8
          type: text
      structuredContent:
        name: fig
        aisle: fruit
        cents: 125
        stock: 8
    "shop://labels/fig":
      contents:
        - mimeType: text/plain
          text: 'Fig: $1.25'
          uri: shop://labels/fig
    "advertise {name: fig}":
      description: Ask for a line that sells an item.
      messages:
        - content:
            text: Write one cheerful line about our fig. Do not mention the price.
            type: text
          role: user
  an unknown item is an error:
    "get_item {name: durian}":
      content:
        - text: the shop has no durian
          type: text
      isError: true
