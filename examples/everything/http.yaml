# Streamable HTTP. Start the server first, which listens on port 3001 of every interface:
#   npx --yes @modelcontextprotocol/server-everything@2026.8.31 streamableHttp
keys:
  url: http://127.0.0.1:3001/mcp
server:
  url: "{{url}}"
  headers: {Authorization: "Bearer {{env.TOKEN:-none}}"}
rondo:
  - tool: echo
    args: {message: over HTTP}
    expect: {ends_with: over HTTP}

  - tool: get-structured-content
    args: {location: Chicago}
    expect:
      - schema: output
      - rule: output.temperature < 60

  - list_prompts: true
    expect: {grab: "$[*].name", has: simple-prompt}
