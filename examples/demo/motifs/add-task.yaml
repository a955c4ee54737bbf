# Adds a task, makes sure that it can be read back, and returns its id.
params:
  - {name: title, required: true}
return: id
rondo:
  - tool: add_task
    args: {title: "{{title}}"}
    echo: {id: .id}
  - tool: get_task
    args: {id: "{{id}}"}
    expect: {subset: {title: "{{title}}", done: false}}
