// The real page's parts that need no browser.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { BrowserPage } from "../../client/peer/webrtc/browser-page.ts";

const relay = (credential) => [{ urls: "turn:192.0.2.1", username: "ada", credential }];

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

class Forbidden {
  constructor() {
    throw new Error("A policy forbids this.");
  }
}

test.each([
  ["is missing", undefined],
  ["throws", Forbidden],
])("where RTCPeerConnection %s, a link never opens", async (_, connection) => {
  vi.stubGlobal("RTCPeerConnection", connection);
  const called = vi.fn();
  const link = new BrowserPage(async () => []).network.link(true, [], new Proxy({}, { get: () => called }));
  link.signal("{}");
  link.send(new Uint8Array(1));
  link.sendDatagram(new Uint8Array(1));
  await vi.runAllTimersAsync();
  link.close();
  expect([link.bufferedBytes, called.mock.calls]).toEqual([0, []]);
});

test("with no document, a page is shown and is no phone", () => {
  const page = new BrowserPage(async () => []);
  for (const stop of [page.onChange(() => {}), page.onUnload(() => {})]) stop();
  expect([page.isHidden, page.isHandheld]).toEqual([false, false]);
});

test("links share one request for ICE servers, until its credentials are ten minutes old", async () => {
  let count = 0;
  const page = new BrowserPage(async () => relay(`${++count}`));
  expect(count).toBe(0);
  expect(await Promise.all([page.iceServers(), page.iceServers()])).toEqual([relay("1"), relay("1")]);
  vi.advanceTimersByTime(599_000);
  expect(await page.iceServers()).toEqual(relay("1"));
  vi.advanceTimersByTime(1000);
  expect(await page.iceServers()).toEqual(relay("2"));
  expect(vi.getTimerCount()).toBe(0);
});

test("a failed request leaves the last servers, and is tried again after 15 s", async () => {
  const ask = vi.fn().mockRejectedValue(new Error("busy"));
  const page = new BrowserPage(ask);
  expect([await page.iceServers(), await page.iceServers()]).toEqual([[], []]);
  ask.mockResolvedValueOnce(relay("1"));
  for (const waitMs of [15_000, 600_000]) {
    vi.advanceTimersByTime(waitMs);
    expect(await page.iceServers()).toEqual(relay("1"));
  }
  expect(ask).toHaveBeenCalledTimes(3);
});

test("a slow answer holds a link up for 2.5 s, and serves the next one", async () => {
  const page = new BrowserPage(() => new Promise((resolve) => setTimeout(resolve, 5000, relay("1"))));
  const waiting = page.iceServers();
  await vi.advanceTimersByTimeAsync(2500);
  expect(await waiting).toEqual([]);
  await vi.advanceTimersByTimeAsync(2500);
  expect(await page.iceServers()).toEqual(relay("1"));
});
