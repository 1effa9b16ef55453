/** The official TypeScript MCP client, at the server's `/mcp` and before the proxy. */

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Desk } from "./desk.js";

const { HITL_URL, HITL_TOKEN, PYTHON_BIN, SHOP_SERVER } = process.env as Record<string, string>;
const VERSIONS = { legacy: "2025-11-25", auto: "2026-07-28" } as const;

async function connected(t: TestContext, transport: Transport, mode: keyof typeof VERSIONS = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  t.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), VERSIONS[mode]);
  return client;
}

for (const mode of ["legacy", "auto"] as const) {
  test(`/mcp in ${VERSIONS[mode]} says that it is still waiting, and gives the yes once`, async (t) => {
    const desk = new Desk();
    const requestInit = { headers: { Authorization: `Bearer ${HITL_TOKEN}` } };
    const address = new URL(`${HITL_URL}/mcp?wait=0.1`);
    const client = await connected(t, new StreamableHTTPClientTransport(address, { requestInit }), mode);
    const call = async (name: string, args: Record<string, unknown>) =>
      (await client.callTool({ name, arguments: args })).structuredContent as Record<string, unknown>;
    assert.equal((await client.listTools()).tools.length, 6);

    const waiting = await call("request_approval", { tool: "refund", args: { amount: 480 }, session: desk.session });
    assert.deepEqual([waiting.status, waiting.proceed], ["pending", false]);
    await desk.decide({ decision: "edit", args: { amount: 48 } });

    const yes = await call("wait_for_person", { id: waiting.id });
    assert.deepEqual([yes.proceed, yes.args], [true, { amount: 48 }]);
    assert.equal((await call("wait_for_person", { id: waiting.id })).proceed, false);
  });
}

test("the proxy keeps the request of a call that timed out, and its retry reads the edit", async (t) => {
  const desk = new Desk();
  const transport = new StdioClientTransport({
    command: `${PYTHON_BIN}/hitl-agent`,
    args: ["mcp-proxy", "--session", desk.session, "--", `${PYTHON_BIN}/python`, SHOP_SERVER!],
    env: process.env as Record<string, string>,
  });
  const client = await connected(t, transport);
  await client.listTools(); // from now on the client checks results against their schemas
  const call = { name: "credit", arguments: { amount: 480 } };

  await assert.rejects(client.callTool(call, { timeout: 200 }), /timed out/);
  const retry = client.callTool(call);
  const edited = await desk.decide({ decision: "edit", args: { amount: 48 } });

  assert.deepEqual((await retry).structuredContent, { amount: 48, reviewer_notice: edited.message });
  assert.deepEqual(await desk.statuses(), ["edited"]);
});
