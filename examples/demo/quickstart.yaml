# The demo server is a task list inside Ocarina itself, so this needs nothing installed.
keys:
  title: Tune the ocarina
server: demo
rondo:
  - name: add a task
    tool: add_task
    args: {title: "{{title}}", tags: [music]}
    echo: {id: .id}
    expect:
      - schema: output
      - {grab: .title, equals: "{{title}}"}

  - name: finish it
    tool: complete_task
    args: {id: "{{id}}"}
    expect: {rule: output.done}

  - name: a wrong id is refused
    tool: get_task
    args: {id: 99}
    expect: {is_error: true, contains: no task}

  - print: "Task {{id}} is done"
