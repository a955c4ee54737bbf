// A ticket desk on the TypeScript SDK. It has no fault, apart from those of FAULTS that its arguments name.
const { randomUUID } = require("node:crypto");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const { z } = require("zod");

const FAULTS = [
  "deep-field", "emoji", "closed-ticket", "double-delete", "repeated-tag", "counted-view",
  "null-cursor", "option-pair", "pattern-branch", "longest-query", "optional-tone", "dangling-work",
];
const planted = new Set(process.argv.slice(2));
for (const fault of planted) {
  if (!FAULTS.includes(fault)) throw new Error(`no such fault: ${fault}`);
}

const server = new McpServer({ name: "tickets", version: "1.0.0" });
const tickets = new Map();
const deleted = new Set();
const work = new Map();
const started = Date.now();
const id = z.string();
const reads = { annotations: { readOnlyHint: true } };
let views = 0;

function tool(name, description, inputSchema, settings, handle) {
  server.registerTool(name, { description, inputSchema, ...settings }, (args) => {
    const data = handle(args);
    return { content: [{ type: "text", text: JSON.stringify(data) }], structuredContent: data };
  });
}

// The SDK words a refusal that is thrown just as it words any other exception.
function find(id) {
  if (!tickets.has(id)) throw new Error(`There is no ticket ${id}`);
  return tickets.get(id);
}

const reporter = z.object({ name: z.string(), contact: z.object({ phone: z.string().optional() }).optional() });
const newTicket = { title: z.string().min(1).max(80), reporter: reporter.optional() };
tool("create_ticket", "Opens a ticket.", newTicket, {}, ({ title, reporter }) => {
  const contact = reporter?.contact;
  const phone = contact && planted.has("deep-field") ? contact.phone.trim() : contact?.phone?.trim();
  const ticket = { id: randomUUID(), title, phone, status: "open", tags: [], comments: [] };
  tickets.set(ticket.id, ticket);
  return { id: ticket.id };
});

tool("get_ticket", "Shows a ticket.", { id }, reads, ({ id }) => {
  const ticket = find(id);
  if (planted.has("counted-view")) views += 1;
  const initial = planted.has("emoji") ? ticket.title[0] : [...ticket.title][0].toWellFormed();
  return { ...ticket, index: encodeURIComponent(initial) };
});

const idempotent = { annotations: { idempotentHint: true, destructiveHint: false } };
tool("set_status", "Opens or closes a ticket.", { id, status: z.enum(["open", "closed"]) }, idempotent, (args) => {
  find(args.id).status = args.status;
  return { id: args.id, changed_at: new Date().toISOString() };
});

tool("add_tag", "Tags a ticket.", { id, tag: z.string().regex(/^[a-z]{2,12}$/) }, idempotent, ({ id, tag }) => {
  const { tags } = find(id);
  if (!tags.includes(tag) || planted.has("repeated-tag")) tags.push(tag);
  return { id };
});

tool("add_comment", "Comments on an open ticket.", { id, text: z.string().max(200) }, {}, ({ id, text }) => {
  const ticket = find(id);
  if (ticket.status === "closed" && !planted.has("closed-ticket")) throw new Error("That ticket is closed");
  const thread = { open: ticket.comments }[ticket.status];
  return { comments: thread.push(text) };
});

tool("log_work", "Notes time spent on a ticket.", { ticket_id: id }, {}, ({ ticket_id }) => {
  const work_id = randomUUID();
  work.set(work_id, find(ticket_id).id);
  return { work_id };
});

tool("get_work", "Tells what time was spent on.", { work_id: id }, reads, ({ work_id }) => {
  if (!work.has(work_id)) throw new Error("There is no such work");
  const ticket = tickets.get(work.get(work_id));
  return { title: planted.has("dangling-work") ? ticket.title : (ticket?.title ?? null) };
});

tool("delete_ticket", "Deletes a ticket.", { id }, { annotations: { destructiveHint: true } }, ({ id }) => {
  const ticket = deleted.has(id) && planted.has("double-delete") ? tickets.get(id) : find(id);
  tickets.delete(ticket.id);
  deleted.add(id);
  return { deleted: true };
});

const paging = { cursor: z.string().optional(), limit: z.int().min(1).max(100).default(20) };
const page = { tickets: z.array(z.object({ id })), nextCursor: z.string().optional() };
tool("list_tickets", "Lists the tickets.", paging, { ...reads, outputSchema: page }, ({ cursor, limit }) => {
  const ids = [...tickets.keys()];
  const start = cursor === undefined ? 0 : ids.indexOf(cursor);
  if (start < 0) throw new Error("Unknown cursor");
  const end = cursor !== undefined && planted.has("null-cursor") ? null : undefined;
  return { tickets: ids.slice(start, start + limit).map((id) => ({ id })), nextCursor: ids[start + limit] ?? end };
});

const report = {
  format: z.enum(["csv", "json", "xml"]).default("csv"),
  compress: z.boolean().default(false),
  since: z.string().regex(/^(today|[0-9]{1,3}d|20[0-9]{2}-Q[1-4])$/).default("today"),
};
tool("plan_report", "Tells what a report would be.", report, reads, ({ format, compress, since }) => {
  const packers = { csv: "gz", json: "gz", xml: planted.has("option-pair") ? undefined : "zip" };
  const file = compress ? `report.${format}.${packers[format].toLowerCase()}` : `report.${format}`;
  const [year, quarter] = since.split("-Q");
  const month = planted.has("pattern-branch") ? `Q${quarter}` : quarter * 3 - 3;
  return { file, from: quarter ? new Date(Date.UTC(year, month)).toISOString() : since };
});

tool("search", "Counts the tickets with a text.", { query: z.string().max(64) }, reads, ({ query }) => {
  if (query.length === 64 && planted.has("longest-query")) process.exit(1);
  return { count: [...tickets.values()].filter((ticket) => ticket.title.includes(query)).length };
});

tool("status", "Tells how the desk is doing.", {}, reads, () => ({
  views,
  uptime: Math.floor((Date.now() - started) / 100),
  request: randomUUID(),
}));

server.registerResource("guide", "tickets://guide", { description: "How to write a ticket." }, (uri) => ({
  contents: [{ uri: uri.href, text: "Say what you saw." }],
}));

const answer = { description: "Drafts an answer.", argsSchema: { topic: z.string(), tone: z.string().optional() } };
server.registerPrompt("answer", answer, ({ topic, tone }) => {
  const manner = (planted.has("optional-tone") ? tone : (tone ?? "kind")).toLowerCase();
  return { messages: [{ role: "user", content: { type: "text", text: `Write a ${manner} answer on ${topic}.` } }] };
});

server.connect(new StdioServerTransport());
