# A rondo as a tool: ocarina serve examples/demo/served.yaml
name: finish_at_once
description: Adds a task and marks it done.
params:
  - {name: title, description: What was done, default: Tune}
return: task
server: demo
rondo:
  - {tool: add_task, args: {title: "{{title}}"}, echo: {id: .id}}
  - {tool: complete_task, args: {id: "{{id}}"}, echo: task}
