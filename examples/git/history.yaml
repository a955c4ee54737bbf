# Needs uv and git. It only reads, so it passes under `--safe`. Try `-e repo=PATH`.
keys:
  repo: "{{rondo_dir}}/../.."
server: {command: uvx, args: [mcp-server-git@2026.10.19]}
rondo:
  - name: find the newest commit
    tool: git_log
    args: {repo_path: "{{repo}}", max_count: 1}
    grab: {regex: 'Commit: (?<id>[0-9a-f]{40})\nAuthor: (?<author>.+)'}
    echo: newest

  - name: show it
    tool: git_show
    args: {repo_path: "{{repo}}", revision: "{{newest.id}}"}
    expect: {contains: ["{{newest.id}}", "{{newest.author}}"]}

  - name: the server marks git_commit as a write
    list_tools: true
    grab: '.#(name=="git_commit").annotations.readOnlyHint'
    expect: {equals: false}
