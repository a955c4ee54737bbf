# Needs uv. DuckDB in memory.
keys:
  maker: O'Brien
server:
  command: uvx
  args: [mcp-server-motherduck@1.1.0, --db-path, ":memory:", --read-write]
rondo:
  - tool: execute_query
    args: {sql: "CREATE TABLE flutes AS SELECT {{maker | sql}} AS maker, holes FROM range(4, 13, 4) t(holes)"}

  - tool: execute_query
    args: {sql: "SELECT maker, max(holes) FROM flutes GROUP BY maker"}
    grab: .rows.0
    expect: {equals: ["{{maker}}", 12]}
