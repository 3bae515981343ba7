#!/usr/bin/env node
import { CommanderError } from "commander";
import { EdgetickError } from "../core/errors.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";
import { printable } from "./output.ts";
import { createProgram } from "./program.ts";

/** How long sockets get to close before the process exits anyway, so that a stuck request cannot hang the command. */
const LINGER_MS = 2500;

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has already said what was wrong.
    process.exitCode = error.exitCode === 0 ? EXIT.ok.code : EXIT.usage.code;
  } else if (error instanceof EdgetickError) {
    console.error(`error: ${error.message.split("\n").map(printable).join("\n")}`);
    process.exitCode = exitCodeOf(error);
  } else {
    console.error(error);
    process.exitCode = EXIT.unexpected.code;
  }
}
setTimeout(() => process.exit(), LINGER_MS).unref();
