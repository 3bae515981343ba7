import { writeFileSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";
import { CHROMIUM_ARGS } from "../chromium-args.ts";
import { pathOf } from "../programs.ts";
import type { Shell } from "./namespace.ts";

/** Chromium looks up no name but those of WebRTC's own mDNS candidates. */
const NO_DNS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *.local, EXCLUDE 192.0.2.*";

/** One machine on a test network, with its own address, firewall (through `shell`) and Chromium. */
export class Host {
  readonly address: string;
  readonly shell: Shell;
  readonly #launcherPath: string;
  #browser: Promise<Browser> | undefined;

  /** `launcherPath` is where it may write a script. */
  constructor(address: string, shell: Shell, launcherPath: string) {
    this.address = address;
    this.shell = shell;
    this.#launcherPath = launcherPath;
  }

  /** This host's Chromium, whose pages have WebRTC. Playwright drives it over pipes, which need no network. */
  browser(): Promise<Browser> {
    return (this.#browser ??= this.#launch());
  }

  async close(): Promise<void> {
    await this.#browser?.then((browser) => browser.close()).catch(() => {});
  }

  #launch(): Promise<Browser> {
    const command = [...this.shell.prefix, pathOf("chromium")!].map((word) => `'${word.replaceAll("'", `'\\''`)}'`);
    writeFileSync(this.#launcherPath, `#!/bin/sh\nexec ${command.join(" ")} "$@"\n`, { mode: 0o755 });
    return chromium.launch({ executablePath: this.#launcherPath, args: [...CHROMIUM_ARGS, NO_DNS] });
  }
}
