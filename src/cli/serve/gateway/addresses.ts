// IP addresses and ranges. An IPv4 address is kept as its IPv6-mapped form, so both spellings are one address.
import {
  convertIPv4ToBinary,
  convertIPv6BinaryToString,
  convertIPv6ToBinary,
  convertIPv4BinaryToString,
  convertIPv4MappedIPv6ToIPv4,
  isIPv4MappedIPv6,
} from "hono/utils/ipaddr";

const IPV4_MAPPED = 0xffffn << 32n;

function parseAddress(text: string): bigint | undefined {
  try {
    return text.includes(":") ? convertIPv6ToBinary(text) : IPV4_MAPPED | convertIPv4ToBinary(text);
  } catch {
    return undefined;
  }
}

/** The address in `1.2.3.4`, `1.2.3.4:80`, `::1` or `[::1]:80`. Undefined for any other text. */
export function parseEndpoint(text: string): bigint | undefined {
  const [, bracketed, dotted] = /^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/.exec(text) ?? [];
  return parseAddress(bracketed ?? dotted ?? text);
}

export function formatAddress(address: bigint): string {
  return isIPv4MappedIPv6(address)
    ? convertIPv4BinaryToString(convertIPv4MappedIPv6ToIPv4(address))
    : convertIPv6BinaryToString(address);
}

export type Range = (address: bigint) => boolean;

/** The test for an address such as `10.0.0.1` or a range such as `10.0.0.0/8`. Undefined for any other text. */
export function parseRange(text: string): Range | undefined {
  const [, first = "", prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const start = parseAddress(first);
  const width = first.includes(":") ? 128 : 32;
  const freeBits = BigInt(width - Math.min(Number(prefix ?? width), width + 1));
  if (start === undefined || freeBits < 0) return undefined;
  return (address) => address >> freeBits === start >> freeBits;
}
