# Needs Node. The server is allowed into this run's own folder and nowhere else.
keys:
  note: "{{temp_dir}}/note.txt"
server:
  command: npx
  args: [--yes, "@modelcontextprotocol/server-filesystem@2026.8.31", "{{temp_dir}}"]
rondo:
  - tool: write_file
    args: {path: "{{note}}", content: "Written by run {{run_id}}"}

  - tool: edit_file
    args:
      path: "{{note}}"
      edits: [{oldText: Written, newText: Edited}]

  - tool: read_text_file
    args: {path: "{{note}}"}
    expect: {equals: "Edited by run {{run_id}}"}

  - name: a path outside the folder is refused
    tool: read_text_file
    args: {path: "{{rondo_dir}}/notes.yaml"}
    expect: {is_error: true, contains: Access denied}
