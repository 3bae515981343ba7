// What `edgetick serve` refuses before it builds anything.
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { projectOf } from "../../docs/pages.ts";
import { edgetick } from "../../support/command.ts";
import { freePort } from "../../worker/workerd.ts";
import { SOURCES, WRANGLER_TOML } from "./support.ts";

const folder = projectOf({
  ...SOURCES,
  "wrangler.toml": `${WRANGLER_TOML}
    assets.directory = "site"
    env.secret.secrets.required = ["V_KEY"]
    env.typo.d1_databases = [{ binding = "DB", migrations_dir = "migartions" }]
    [env.cloud]
    ai.binding = "AI"
    analytics_engine_datasets = [{ binding = "EVENTS" }]
    send_email = [{ name = "MAIL" }]
    durable_objects.bindings = [{ name = "FAR", class_name = "Far", script_name = "other" }]`,
  "site/secrets.env": "A=b",
  "mine/build/keep.txt": "",
  "broken.json": `{ "KEY": hunter2 }`,
});
symlinkSync("site", join(folder, "link"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const port = String(await freePort());

test.each([
  ["--env cloud", 3, /provide AI \(ai\), EVENTS \(analytics_engine_datasets\), MAIL \(send_email\), FAR \(a Durable/],
  ["--env prod", 3, /no environment "prod". It has secret, typo, cloud/],
  ["--env typo", 3, /migrations_dir of DB is migartions, which does not exist/],
  ["--env secret", 3, /requires V_KEY/],
  ["--data link/data", 3, /is inside .*site, whose files are public/],
  ["--secrets site/secrets.env", 3, /whose files are public/],
  ["--secrets broken.json", 3, /It starts with \{ but is not JSON.\n$/],
  ["--data mine", 3, /It has other files/],
  ["--trust-proxy true", 2, /your proxy's IP address/],
  ["--host=", 2, /must not be empty/],
])("`serve %s` exits with %i and says why", async (line, status, why) => {
  const outcome = await edgetick(folder, "serve", "--port", port, ...line.split(" "));
  expect(outcome).toMatchObject({ status, stderr: expect.stringMatching(why) });
  expect(readdirSync(join(folder, "mine"), { recursive: true })).toHaveLength(2);
});
