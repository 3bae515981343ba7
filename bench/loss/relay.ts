import { join } from "node:path";
import { WebSocketServer } from "ws";
import { startSite } from "../../test/support/network/site.ts";

/** Serves the probe's page, and passes each WebSocket message on to the other pages. */
export async function startRelay(): Promise<{ url: string }> {
  const { url, server } = await startSite(join(import.meta.dirname, "probe-page.ts"));
  const relay = new WebSocketServer({ server });
  relay.on("connection", (sender) =>
    sender.on("message", (data) => relay.clients.forEach((other) => other !== sender && other.send(data))),
  );
  return { url };
}
