# These only read the fruit that the project's `setup` has stocked. Each reply is also compared with
# snapshots/browsing.yaml.
tests:
  - name: lists every fruit in pages of {{limit}}
    data: [{limit: 2}, {limit: 5}]
    steps:
      - tool: list_items
        args: {aisle: fruit, limit: "{{limit}}"}
        pages: {next: .next_cursor, into: cursor, items: .items}
        expect: {grab: "$[*].name", equals: [apple, fig, lemon, pear, quince]}

  - name: an unknown aisle is empty
    steps:
      - tool: list_items
        args: {aisle: toys}
        expect: {grab: .items, length: 0}

  - name: shows an item in three ways at once
    steps:
      - parallel:
          - {tool: get_item, args: {name: fig}, expect: {grab: .cents, equals: 125}}
          - {resource: "shop://labels/fig"}
          - {prompt: advertise, args: {name: fig}}

  - name: an unknown item is an error
    steps:
      - tool: get_item
        args: {name: durian}
        expect: {is_error: true}
