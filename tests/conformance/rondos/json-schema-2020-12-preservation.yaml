rondo:
  - {list_tools: true, grab: '.#(name=="json_schema_2020_12_tool").inputSchema', echo: schema}
  - {tool: json_schema_echo, args: {schema: "{{schema}}"}}
