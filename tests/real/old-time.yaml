# This version of the Python SDK says nothing to `server/discover`, and exits on the next line.
server: {command: uvx, args: [--with, mcp==1.9.0, --with, pydantic<2.12, mcp-server-time@0.6.2, --local-timezone, UTC]}
rondo:
  - tool: get_current_time
    args: {timezone: UTC}
    expect:
      - {grab: .timezone, equals: UTC}
      - rule: response.server.protocol == "2025-03-26"
