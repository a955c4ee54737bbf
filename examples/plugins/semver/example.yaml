plugins: [./semver.wasm]
server: demo
rondo:
  - tool: add_task
    args: {title: Release 1.10.0}
    grab: [.title, {regex: '[\d.]+'}]
    expect:
      - version_at_least: 1.9
      - not: {version_at_least: 2.0.0-rc.1}
