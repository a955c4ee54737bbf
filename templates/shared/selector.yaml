server: demo
rondo:
  - tool: add_task
    args: {title: Tune the ocarina}
    grab: [.title, {__WORD__: 2}]
    expect: {equals: ocarina}
