# Needs uv. For a page on your own machine: -e url=http://127.0.0.1:8000/README.md -e words=Ocarina
keys:
  url: https://example.com/
  words: Example Domain
server:
  command: uvx
  args: [mcp-server-fetch@2026.10.24, --allow-private-ips]
rondo:
  - tool: fetch
    args: {url: "{{url}}", raw: true}
    expect: {contains: "{{words}}"}

  - tool: fetch
    args: {url: not a URL}
    expect: {is_error: true}
