import type { BrowserContextOptions, Page } from "playwright-core";
import type { Host } from "../../test/support/network/host.ts";
import type { Network } from "../../test/support/network/network.ts";

/** A host beside the server, and one whose line is slow and loses packets. */
export interface Path {
  readonly network: Network;
  readonly near: Host;
  readonly far: Host;
}

/** Drops that share of the far host's packets at random, each way. */
export async function setLoss({ network, near, far }: Path, percent: number): Promise<void> {
  const atRandom = `numgen random mod 100 < ${percent}`;
  await far.shell.drop(atRandom);
  for (const { shell } of [network, near]) await shell.drop(`ip saddr ${far.address} ${atRandom}`);
}

export async function openPage(host: Host, url: string, options?: BrowserContextOptions): Promise<Page> {
  const page = await (await host.browser()).newPage(options);
  await page.goto(url);
  return page;
}
