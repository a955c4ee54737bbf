# Needs uv and Node. Reads totals from a database, and writes them to a file on another server.
keys:
  report: "{{temp_dir}}/totals.json"
servers:
  db:
    command: uvx
    args: [--with, mcp<2, mcp-server-sqlite@2025.4.25, --db-path, "{{temp_dir}}/sales.db"]
    error_if: {matches: '^(Database error|Error):'}
  files:
    command: npx
    args: [--yes, "@modelcontextprotocol/server-filesystem@2026.8.31", "{{temp_dir}}"]
rondo:
  - tool: create_table
    args: {query: "CREATE TABLE sales (city TEXT, amount INTEGER)"}
  - tool: write_query
    args: {query: "INSERT INTO sales VALUES ('Budrio', 7), ('Osaka', 5), ('Budrio', 3)"}
  - tool: read_query
    args: {query: "SELECT city, SUM(amount) AS total FROM sales GROUP BY city"}
    echo: totals

  - server: files
    block:
      - tool: write_file
        args: {path: "{{report}}", content: "{{totals | json}}"}
      - tool: read_text_file
        args: {path: "{{report}}"}
        from: text
        expect:
          - equals: "{{totals}}"
          - {grab: '.#(city=="Budrio").total', equals: 10}
