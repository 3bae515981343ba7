import { parseArgs } from "node:util";

/** Reads `--seeds N --from K`, or exits with the usage of that npm script. */
export function readSeedRange(script) {
  const options = { seeds: { type: "string", default: "1000" }, from: { type: "string", default: "0" } } as const;
  try {
    const { values } = parseArgs({ options });
    if (!/^[1-9]\d{0,8}$/.test(values.seeds)) throw new Error("--seeds must be a whole number above 0.");
    if (!/^\d{1,9}$/.test(values.from)) throw new Error("--from must be a whole number.");
    return { seeds: Number(values.seeds), from: Number(values.from) };
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run ${script} -- [--seeds N] [--from K]`);
    process.exit(2);
  }
}
