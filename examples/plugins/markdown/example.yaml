plugins: [./markdown.wasm]
rondo:
  - name: a report as a tool might send it
    value: |
      Two are in stock:

      | Instrument | Price |
      |------------|------:|
      | Soprano    | 24.50 |
      | Bass       | 180   |
    grab: {markdown_table: 0}
    expect:
      - length: 2
      - {grab: '.#(Instrument=="Bass").Price', gt: 100}
