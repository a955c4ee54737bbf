# Needs uv. For a page on your own machine: -e page=http://127.0.0.1:8000/README.md -e words=Ocarina
keys:
  page: https://example.com/
  words: Example Domain
server:
  command: uvx
  args: [mcp-server-fetch@2026.10.24, --allow-private-ips]
rondo:
  - tool: fetch
    args: {url: "{{page}}", raw: true}
    expect: {contains: "{{words}}"}

  - tool: fetch
    args: {url: not a URL}
    expect: {is_error: true}
