import { expect, test } from "vitest";
import { RateLimiter, networkOf } from "../../src/matchmaking/rate-limiter.ts";
import { nearestRegion } from "../../src/matchmaking/regions.ts";

test.each([7, 300, 6000])("a minute's allowance of %i may be spent at once, and no more", (perMinute) => {
  const limiter = new RateLimiter(perMinute);
  const nowMs = 1.8e12;
  const waits = Array.from({ length: perMinute + 1 }, () => limiter.take("a", nowMs));
  expect(waits.filter((wait) => wait > 0)).toEqual([Math.ceil(60 / perMinute)]);
  expect(limiter.take("b", nowMs)).toBe(0);
});

test("waiting as long as told is enough, however often one asked meanwhile", () => {
  const limiter = new RateLimiter(2);
  const waits = [0, 0, 0, 10_000, 30_000].map((nowMs) => limiter.take("a", nowMs));
  expect(waits).toEqual([0, 0, 30, 20, 0]);
});

test("a clock that is set back locks nobody out, and the limit still holds", () => {
  const limiter = new RateLimiter(2);
  const waits = [3_600_000, 0, 0, 0].map((nowMs) => limiter.take("a", nowMs));
  expect(waits).toEqual([0, 0, 0, 30]);
});

test("an IPv6 network counts as one address", () => {
  expect(networkOf("2001:db8::1")).toBe(networkOf("2001:0DB8:0:0:aa:bb:cc:dd"));
  expect(networkOf("2001:db8:0:1::1")).not.toBe(networkOf("2001:db8::1"));
  expect(networkOf("192.0.2.1")).not.toBe(networkOf("192.0.2.2"));
});

test.each([
  ["NA", "-122.4", "wnam"],
  ["NA", "-74.0", "enam"],
  ["EU", "-0.1", "weur"],
  ["EU", "21.0", "eeur"],
  ["EU", undefined, "weur"],
  ["AS", "55.3", "me"],
  ["AS", "139.7", "apac"],
  [undefined, undefined, "enam"],
])("a request from %s at longitude %s goes to %s", (continent, longitude, region) => {
  expect(nearestRegion({ continent, longitude })).toBe(region);
});
