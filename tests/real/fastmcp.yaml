servers:
  stdio: {command: "{{python}}", args: ["{{rondo_dir}}/fastmcp_server.py"], protocol: "{{protocol}}"}
  http: {url: "{{url}}", headers: {X-Team: clay}, protocol: "{{protocol}}"}
x-calls: &calls
  - tool: deliver
    args: {address: {zip: 1234, floor: "3"}, weights: "[1.5, 2]"}
    expect:
      - equals: {zip: "1234", floor: 3, weight: 3.5}
      - rule: response.server.protocol == revision && response.server.name == "sample"
  - tool: as_json_text
    expect: {grab: .items.1, equals: 2}
  - tool: refuse
    expect: {is_error: true, contains: not today}
rondo:
  - {server: stdio, block: *calls}
  - {server: http, block: *calls}
  - {server: http, tool: header, args: {name: x-team}, expect: {equals: clay}}
