import type { EdgetickError } from "../core/errors.ts";

export const EXIT = {
  ok: { code: 0, meaning: "Success" },
  failed: { code: 1, meaning: "The check ran and failed: a replay differs, or bots could not join, play or stay" },
  usage: { code: 2, meaning: "The command line is wrong" },
  input: { code: 3, meaning: "A file, module or tool cannot be used, or a file would be overwritten" },
  server: { code: 4, meaning: "The server is down, or refused the first join" },
  unexpected: { code: 5, meaning: "An unexpected error, with its stack" },
} as const;

export function exitCodeOf({ code }: EdgetickError): number {
  if (code === "bad_usage" || code === "bad_url") return EXIT.usage.code;
  return code === "cannot_join" ? EXIT.server.code : EXIT.input.code;
}
