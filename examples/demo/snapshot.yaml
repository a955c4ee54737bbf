# ocarina play examples/demo/snapshot.yaml --update    records each `result`
# ocarina play examples/demo/snapshot.yaml --snapshot  compares with them
# ocarina play examples/demo/snapshot.yaml --data examples/demo/rows.csv
keys: {title: Tune the ocarina, tag: music}
server: demo
snapshot: {ignore: [$..id]}
rondo:
  - tool: add_task
    args: {title: "{{title}}", tags: ["{{tag}}"]}
    expect: {grab: .title, equals: "{{title}}"}
    result:
      - type: text
        text: '{"id":1,"title":"Tune the ocarina","tags":["music"],"done":false}'

  - resource: tasks://all
    result:
      - type: text
        text: |
          - [ ] Tune the ocarina
