# Whatever the transport and the revision, the outputs are the same.
server:
  command: "{{env.OCARINA_REAL_SERVERS}}/python/bin/python"
  args: ["{{rondo_dir}}/fastmcp_server.py"]
  protocol: "{{protocol}}"
  roots: [/srv/clay pots]
llm:
  - {prompt: Name a tune, response: Bolero}
rondo:
  - tool: deliver
    args: {address: {zip: 1234, floor: "3"}, weights: "[1.5, 2]"}
    expect:
      - equals: {zip: "1234", floor: 3, weight: 3.5}
      - rule: response.server.protocol == revision && response.server.name == "sample"
  - tool: as_json_text
    expect: {grab: .items.1, equals: 2}
  - tool: refuse
    expect: {is_error: true, contains: not today}
  - tool: work
    expect:
      - rule: response.notifications.exists(n, n.method == "notifications/message" && n.params.data.contains("kneading"))
      - rule: response.notifications.exists(n, n.method == "notifications/progress" && n.params.progress == 2)
  - tool: interview
    answers: [{accept: {guests: "2"}}, {sample: Minuet}]
    expect:
      equals: {action: accept, form: {guests: 2}, tune: Minuet, roots: ["file:///srv/clay%20pots"]}
  - tool: interview
    answers: [{decline: true}]
    expect:
      subset: {action: decline, tune: Bolero}
