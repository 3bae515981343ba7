import { expect, onTestFinished, test, vi } from "vitest";
import { createThreadedClient } from "../../client/index.ts";
import { openChannel } from "../../client/thread/channel.ts";
import { tagRules } from "../support/tag.ts";

test('with identity "auto", a Web Worker reads and writes the stored moves of its own guest alone', async () => {
  const key = "edgetick:ws://localhost/match";
  const methods = { getItem: () => null, setItem: (name, text) => (localStorage[name] = text) };
  const localStorage = Object.assign(Object.create(methods), { [key]: "first's", [`${key}#1`]: "second's" });
  vi.stubGlobal("window", { localStorage });
  // Another tab holds the first identity.
  vi.stubGlobal("navigator", { locks: { request: async (name, _, use) => use(name.endsWith("0") ? null : {}) } });
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => (port1.close(), void vi.unstubAllGlobals()));

  const enter = vi.fn((_request, _join) => new Promise(() => {}));
  const worker = openChannel(port2, { configure() {}, enter });
  void createThreadedClient(port1, "http://localhost", { identity: "auto" }).quickPlay(tagRules().game);
  await vi.waitFor(() => expect(enter.mock.lastCall?.[1].stored).toEqual([[key, "second's"]]));
  await worker.call("store", key, "changed");
  expect({ ...localStorage }).toEqual({ [key]: "first's", [`${key}#1`]: "changed" });
});
