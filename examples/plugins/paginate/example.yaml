plugins: [./paginate.wasm]
server: demo
rondo:
  - {tool: add_task, loop: [a, b, c, d, e], args: {title: "{{item}}"}}
  - all_pages: {tool: list_tasks, args: {limit: 2}, items: tasks, next: next, cursor: after}
    expect: {grab: ".#.title", equals: [a, b, c, d, e]}
