server: demo
rondo:
  - tool: add_task
    args: {title: Tune the ocarina}
    grab: .title
    expect: {__WORD__: 3}
