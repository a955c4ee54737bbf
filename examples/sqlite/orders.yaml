# Needs uv. This server sends rows as Python literals and errors as plain text.
keys:
  orders:
    - {customer: O'Brien, total: 12.50}
    - {customer: Zoë, total: 30}
server:
  command: uvx
  args: [--with, mcp<2, mcp-server-sqlite@2025.4.25, --db-path, "{{temp_dir}}/shop.db"]
  error_if: {matches: '^(Database error|Error):'}
rondo:
  - tool: create_table
    args: {query: "CREATE TABLE orders (customer TEXT, total REAL)"}

  - name: "add an order for {{item.customer}}"
    tool: write_query
    loop: "{{orders}}"
    args:
      query: "INSERT INTO orders VALUES ({{item.customer | sql}}, {{item.total}})"
    expect: {grab: .0.affected_rows, equals: 1}

  - name: read them back
    tool: read_query
    args: {query: SELECT * FROM orders}
    expect:
      - equals: "{{orders}}"
      - rule: output.map(row, row.total).sum() == 42.5

  - name: a missing table is an error
    tool: read_query
    args: {query: SELECT * FROM invoices}
    expect: {is_error: true, contains: no such table}
