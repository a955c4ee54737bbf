# Needs uv. In this folder:
#   ocarina play            start server.py, fill its database, and play the tests
#   ocarina lock --check    compare what the server offers with ocarina.lock
# After a change that was meant, `ocarina play --update` and `ocarina lock` record it for review.
rondos: [tests]
strict: true
snapshot: {store: file}
play: {jobs: 3}

keys:
  fastmcp: fastmcp==4.2.10

servers:
  shop:
    command: uvx
    args: [--from, "{{fastmcp}}", python, server.py, --database, "{{temp_dir}}/shop.db", --port, "{{free_port}}"]
    url: http://127.0.0.1:{{free_port}}/mcp
    shared: true
  shop-stdio:
    command: uvx
    args: [--from, "{{fastmcp}}", python, server.py]

setup:
  - read: {path: fruit.csv, format: csv}
    echo: fruit
  - name: "stock {{item.name}}"
    tool: add_item
    loop: "{{fruit}}"
    args: {name: "{{item.name}}", aisle: fruit, cents: "{{item.cents}}", stock: "{{item.stock}}"}

teardown:
  - tool: clear_aisle
    args: {aisle: fruit}

profiles:
  # `ocarina play --profile running` tests a server that you have started yourself, as in a debugger:
  #   uvx --from fastmcp==4.2.10 python server.py --port 8000
  running:
    keys: {port: 8000}
    servers:
      shop: {url: "http://127.0.0.1:{{port}}/mcp", shared: true}
