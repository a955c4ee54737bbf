# Needs Node. The graph is kept in this run's own folder, so every run starts empty.
server:
  command: npx
  args: [--yes, "@modelcontextprotocol/server-memory@2026.8.31"]
  env: {MEMORY_FILE_PATH: "{{temp_dir}}/graph.jsonl"}
rondo:
  - tool: create_entities
    args:
      entities:
        - {name: ocarina, entityType: instrument, observations: [made of clay]}
        - {name: rondo, entityType: form, observations: [its theme returns]}

  - tool: create_relations
    args:
      relations: [{from: ocarina, to: rondo, relationType: plays}]

  - tool: search_nodes
    args: {query: clay}
    expect:
      - schema: output
      - {grab: "$.entities[*].name", equals: [ocarina]}

  - tool: read_graph
    expect:
      subset:
        relations: [{from: ocarina, relationType: plays}]
