import { expect, test, vi } from "vitest";
import { parseRange } from "../../../src/cli/serve/gateway/addresses.ts";
import { behindGateway } from "../../../src/cli/serve/gateway/gateway.ts";

vi.spyOn(console, "warn").mockImplementation(() => {});

const addressOf = (request) => request.headers.get("cf-connecting-ip");
const requestFrom = (clientIp, forwardedFor) =>
  Object.assign(new Request("http://game.test/", { headers: { "x-forwarded-for": forwardedFor } }), {
    cf: { clientIp },
  });

test.each([
  ["", "[2001:db8::1]:5", "192.0.2.1", "2001:db8::1"],
  ["", "[::ffff:192.0.2.9]:5", "192.0.2.1", "192.0.2.9"],
  ["127.0.0.1", "[::ffff:127.0.0.1]:5", "192.0.2.1", "192.0.2.1"],
  ["::1", "[::1]:5", "[2001:DB8:0::7]:443", "2001:db8::7"],
  ["::1", "127.0.0.1:5", "192.0.2.1", "127.0.0.1"],
  ["10.0.0.0/8", "10.9.9.9:5", "192.0.2.1, 192.0.2.2:80,10.0.0.1", "192.0.2.2"],
  ["10.0.0.0/8", "11.0.0.0:5", "192.0.2.1", "11.0.0.0"],
  ["10.0.0.0/8", "10.9.9.9:5", "192.0.2.1, unknown", "10.9.9.9"],
  ["10.0.0.0/8", "10.9.9.9:5", "", "10.9.9.9"],
  ["0.0.0.0/0", "[2001:db8::1]:5", "192.0.2.1", "2001:db8::1"],
  ["2001:db8::/32", "[2001:db8:1::1]:5", "192.0.2.1", "192.0.2.1"],
  ["127.0.0.1", undefined, "192.0.2.1", null],
])("trusting %j, a request from %s for %j is from %s", (proxy, peer, forwardedFor, client) => {
  const worker = behindGateway({ fetch: addressOf }, proxy ? [proxy] : []);
  expect(worker.fetch(requestFrom(peer, forwardedFor))).toBe(client);
});

test("a Worker that is a class is behind the gateway too", () => {
  class Entrypoint {
    fetch(request) {
      return addressOf(request);
    }
  }
  expect(new (behindGateway(Entrypoint, []))().fetch(requestFrom("192.0.2.9:5", "192.0.2.1"))).toBe("192.0.2.9");
});

test.each(["", "localhost", "10.0.0.0/33", "::/129", "10.0.0.0/", "10.0.0", "10.0.0.256", "127.0.0.1:80"])(
  "%j is no range",
  (text) => expect(parseRange(text)).toBeUndefined(),
);
