// The official TypeScript client. Arguments: `legacy` or `auto`, the calls as JSON, and a URL or a command.
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function main([mode, calls, command, ...args]) {
  const capabilities = { elicitation: {}, sampling: {}, roots: {} };
  const client = new Client({ name: "typescript", version: "1" }, { capabilities, versionNegotiation: { mode } });
  const tune = { role: "assistant", model: "none", content: { type: "text", text: "Greensleeves" } };
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { guests: 2 } }));
  client.setRequestHandler("sampling/createMessage", () => tune);
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///studio" }] }));
  await client.connect(
    command.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(command))
      : new StdioClientTransport({ command, args, env: process.env }),
  );

  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const texts = [];
  for (const [name, given] of JSON.parse(calls)) {
    texts.push((await client.callTool({ name, arguments: given })).content[0].text);
  }
  console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, texts }));
  await client.close();
}

main(process.argv.slice(2));
