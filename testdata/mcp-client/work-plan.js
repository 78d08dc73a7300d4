// Takes a plan from its text to main in the current repository, with two agents on one connection.
// Usage: node work-plan.js [URL]. With a URL it needs LODESTAR_MCP_TOKEN; without one it starts the server itself.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const content = `# Diamond

### Step 1: Base {#base}

- [ ] Write it

### Step 2: Left {#left}

Depends on: #base

- [ ] Write it

### Step 3: Right {#right}

Depends on: #base

- [ ] Write it

### Step 4: Top {#top}

Depends on: #left, #right

- [ ] Write it
`;
const plan = "diamond";

setTimeout(() => assert.fail("the plan was not finished in two minutes"), 120_000).unref();

const url = process.argv[2];
const client = new Client({ name: "work-plan", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(error);
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), {
        requestInit: { headers: { Authorization: `Bearer ${process.env.LODESTAR_MCP_TOKEN}` } },
      })
    : new StdioClientTransport({ command: "lodestar", args: ["mcp", "serve", "--tools", "all"], env: process.env }),
);

async function attempt(name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  assert.equal(Boolean(result.isError), !result.structuredContent.ok);
  return result.structuredContent;
}

async function call(name, args = {}) {
  const reply = await attempt(name, args);
  assert.ok(reply.ok, `${name}: ${JSON.stringify(reply.error)}`);
  return reply.data;
}

async function work(agent) {
  await call("agent_join", { name: agent });
  for (;;) {
    const claim = await attempt("task_claim", { agent, next: true, plan, worktree: true, wait: "5m" });
    if (!claim.ok) {
      assert.equal(claim.error.code, "nothing_ready");
      assert.equal(claim.error.details.remaining, 0);
      return;
    }
    const held = { agent, task: claim.data.task_id, lease: claim.data.lease_id };
    writeFileSync(join(claim.data.worktree, `${held.task}.txt`), `${agent}\n`);
    assert.equal((await attempt("task_done", held)).error.code, "checklist_open");
    await call("task_renew", held);
    await call("task_tick", { ...held, items: claim.data.checklist.map((item) => item.id) });
    assert.equal((await call("task_done", { ...held, commit: true, verify: true })).status, "verified");
  }
}

assert.ok((await client.listTools()).tools.some((tool) => tool.name === "task_claim"));
assert.equal((await client.listPrompts()).prompts.length, 3);
assert.match((await client.getPrompt({ name: "implement", arguments: { plan } })).messages[0].content.text, /diamond/);

await call("init");
await call("plan_add", { file: `${plan}.md`, content });
await call("plan_validate", { plan });
await call("plan_start", { plan });

const uri = `lodestar://plans/${plan}`;
const updated = new Promise((resolve) => client.setNotificationHandler(ResourceUpdatedNotificationSchema, resolve));
await client.subscribeResource({ uri });
await Promise.all([work("ada"), work("bob")]);
assert.equal((await updated).params.uri, uri);

await call("merge", { plan });
assert.equal(JSON.parse((await client.readResource({ uri })).contents[0].text).state, "merged");
assert.deepEqual(errors, []);
await client.close();
