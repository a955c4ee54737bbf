# Needs uv. Try another zone with `-e zone=Europe/Oslo`.
keys:
  zone: Asia/Tokyo
server: {command: uvx, args: [mcp-server-time@2026.10.19]}
rondo:
  - name: read the clock
    tool: get_current_time
    args: {timezone: "{{zone}}"}
    echo: {now: .datetime, dst: .is_dst}
    expect:
      - max_duration: 10s
      - {grab: $.timezone, equals: "{{zone}}"}
      - {grab: .datetime, matches: '^\d{4}-\d\d-\d\dT'}

  - print: "Daylight saving is on at {{now}}"
    when: dst

  - name: noon in Tokyo is 08:45 in Kathmandu
    tool: convert_time
    args: {source_timezone: Asia/Tokyo, time: 12:00, target_timezone: Asia/Kathmandu}
    grab: [.target.datetime, {regex: 'T(\d\d:\d\d)'}]
    expect: {equals: 08:45}

  - name: an unknown zone is an error
    tool: get_current_time
    args: {timezone: Mars/Olympus}
    expect: {is_error: true, contains: Mars/Olympus}
