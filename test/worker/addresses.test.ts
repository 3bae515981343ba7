// Making a client where there is no page yet, and where the platform is too old.
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { createClient, createThreadedClient, serveThreadedClient } from "../../client/index.ts";
import { walk } from "./games.ts";
import { hosted } from "./hosted.ts";

const server = hosted();
afterEach(() => void vi.unstubAllGlobals());

function threaded(url, options?) {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  serveThreadedClient(walk, port2);
  return createThreadedClient(port1, url, options);
}

const KINDS = [
  ["a client", createClient],
  ["a threaded client", threaded],
] as const;

test.each(KINDS)("%s that is made while prerendering resolves a relative address at first use", async (_, make) => {
  vi.stubGlobal("WebSocket", undefined);
  const clients = ["", "/deep/prefix", "prefix", "../deep/prefix/"].map((url) => make(url, { identity: "auto" }));
  vi.unstubAllGlobals();
  const [early] = clients;
  for (const call of [early.token(), early.list(walk), early.leaderboard(walk), early.quickPlay(walk)])
    await expect(call).rejects.toMatchObject({ code: "bad_url" });

  vi.stubGlobal("location", new URL(`${server.url}/deep/page.html`));
  for (const client of clients) {
    const match = await client.create(walk);
    expect(match.status).toBe("playing");
    match.leave();
  }
});

test("on a page, an address is relative to where the page was when the client was made", async () => {
  vi.stubGlobal("location", new URL(`${server.url}/deep/page.html`));
  const [client, other] = [createClient("prefix"), createClient("ws-games")];
  vi.stubGlobal("location", new URL(`${server.url}/another/route/`));
  expect((await server.keep(client.create(walk))).status).toBe("playing");
  await expect(other.token()).rejects.toThrow("/deep/ws-games/v1/guests");
});

test.each(["localhost:8787", "ftp://localhost", "http://"])("the address %s is refused at once", (url) => {
  for (const [, make] of KINDS) expect(() => make(url)).toThrow(expect.objectContaining({ code: "bad_url" }));
});
