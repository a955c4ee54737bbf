# Give it an address that takes a POST: `-e url=http://127.0.0.1:8080/hook`.
plugins:
  - source: ./webhook.wasm
    allow: {http: [127.0.0.1], env: [WEBHOOK_TOKEN]}
params:
  - {name: url, required: true}
server: demo
rondo:
  - {tool: add_task, args: {title: Tune}, echo: task}
  - webhook:
      url: "{{url}}"
      body: {text: "Task {{task.id}} is added", task: "{{task}}"}
