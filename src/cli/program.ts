// The command line: its commands, flags and help. Each command's code is loaded only when it runs.
import { Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_PORT } from "./launcher/dev-flags.js";
import { EXIT } from "./exit-codes.ts";
import { type InitOptions, init } from "./init/init.ts";
import { TEMPLATES } from "./init/templates.ts";
import type { LoadOptions } from "./load/load.ts";
import { MANIFEST } from "./package.ts";
import { type ServeOptions, declareServe } from "./serve/options.ts";

/** One process cannot keep time for more clients than this. */
const MAX_PLAYERS = 1000;
/** Limits the bill for a load run that was left running. */
const MAX_SECONDS = 3600;
/** The most decisions a second: the highest tick rate that a game can have. */
const MAX_RATE = 128;

type Json = { readonly json?: boolean };

function integerUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${max}.`);
  };
}

function addProjectCommands(program: Command): void {
  program
    .command("init")
    .description("write a small working game into a folder, overwriting nothing")
    .argument("<dir>", "the project's folder, which is made if need be")
    .addOption(new Option("--template <name>", "the kind of game").choices(Object.keys(TEMPLATES)).default("realtime"))
    .addOption(new Option("--mode <mode>").choices(["realtime", "lockstep", "turns"]).conflicts("template").hideHelp())
    .option("--edgetick <source>", "a tarball or git URL to install edgetick from (default: where this one came from)")
    .action((dir: string, options: InitOptions) => init(dir, options));

  program
    .command("dev")
    .description("serve the project in this folder on loopback, and apply every edit")
    .argument("[flags...]", "passed on to `vite dev`, or to `wrangler dev` in a project without Vite")
    .option("--port <number>", "the port to serve on", integerUpTo(65_535), DEFAULT_PORT)
    .allowUnknownOption()
    .action(async (flags: string[], { port }: { port: number }) => {
      process.exitCode = await (await import("./tools.ts")).dev(port, flags);
    });

  program
    .command("exec")
    .description("run one of the project's tools, such as wrangler or vitest, under a Node that it accepts")
    .argument("<tool>")
    .argument("[arguments...]")
    .passThroughOptions()
    .action(async (tool: string, args: string[]) => {
      process.exitCode = await (await import("./tools.ts")).exec(tool, args);
    });
}

function addReplayCommands(program: Command): void {
  const replay = program.command("replay").description("check or describe a replay file");
  replay
    .command("verify")
    .description("simulate a replay again, and compare every tick with the recorded one")
    .argument("<file>")
    .requiredOption(
      "--rules <module>",
      "the module that exports the rules; repeat it for each version that the match ran under",
      (module, earlier?: string[]) => [...(earlier ?? []), module],
    )
    .option("--json", "print the verdict as JSON")
    .action(async (file: string, { rules, json }: Json & { rules: string[] }) => {
      process.exitCode = await (await import("./replay/verify.ts")).verify(file, rules, json);
    });
  replay
    .command("inspect")
    .description("describe a replay: its game, length, players and result. It needs no rules")
    .argument("<file>")
    .option("--json", "print the description as JSON")
    .action(async (file: string, { json }: Json) => (await import("./replay/inspect.ts")).inspect(file, json));
}

function addLoadCommand(program: Command): void {
  program
    .command("load")
    .description("play bots against your own server, then report joins, snapshot gaps, bytes and projected cost")
    .argument("<url>", "the server's address, such as http://localhost:8787")
    .requiredOption("--rules <module>", "the module that exports the game's rules")
    .option("--game <name>", "which game, if the module exports several")
    .option("--players <count>", `how many bots, up to ${MAX_PLAYERS}`, integerUpTo(MAX_PLAYERS), 8)
    .option("--per-match <count>", "bots in each match (default: as many as fit)", integerUpTo(MAX_PLAYERS))
    .option("--seconds <count>", `how long to play, up to ${MAX_SECONDS}`, integerUpTo(MAX_SECONDS), 30)
    .option("--rate <count>", "a bot's decisions a second (default: 5, or 1 in turns mode)", integerUpTo(MAX_RATE))
    .option("--json", "print the report as JSON")
    .action(async (url: string, options: LoadOptions) => {
      process.exitCode = await (await import("./load/load.ts")).load(url, options);
    });
}

export function createProgram(): Command {
  const exitCodes = Object.values(EXIT).map(({ code, meaning }) => `  ${code}  ${meaning}`);
  const program = new Command("edgetick")
    .description("Serverless multiplayer for web games.")
    .version(MANIFEST.version)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError("Add --help to see how it is used.")
    .addHelpText("after", `\nExit codes (dev and exec pass on their tool's):\n${exitCodes.join("\n")}`);
  addProjectCommands(program);
  declareServe(program, integerUpTo(65_535)).action(async (options: ServeOptions) => {
    process.exitCode = await (await import("./serve/serve.ts")).serve(options);
  });
  addReplayCommands(program);
  addLoadCommand(program);
  return program;
}
