plugins:
  - source: ./golden.wasm
    allow: {read: [expected], write: [actual]}
server: demo
rondo:
  - {tool: add_task, loop: [Tune, Practise], args: {title: "{{item}}"}}
  - {tool: complete_task, args: {id: 1}}
  - resource: tasks://all
    expect: {golden: tasks.md}
