// Turns a mistake in the rules into an error that says where it was, and what to do.
import { EdgetickError, fail, messageOf } from "../errors.ts";
import { InvalidValue } from "../schema/pack.ts";

/** `running` is the hook that threw, or "" if the fault showed when the tick was captured. */
export function toRuleError(error: unknown, game: string, running: string, tick: number): EdgetickError {
  // An earlier tick failed when it was run again to rebuild the engine. That error already says where.
  if (error instanceof EdgetickError && error.code === "rule_error") return error;
  let text = error instanceof InvalidValue ? `${error.path} ${error.message}.` : messageOf(error);
  if (text.includes(" is NaN")) text += " Check for a division by zero, or a read of an undeclared field.";
  if (
    /^(control|move|physics)/.test(running) &&
    /\.(end|after|cancel|collect|commit|call|kick) is not a function/.test(text)
  ) {
    text += ". Predicted code cannot call that: do it in a rule, such as step.";
  }
  if ((error as Error | null)?.name === "RuntimeError")
    text = `WebAssembly panicked (${text}). Check for NaN, or a body that was used after its removal.`;
  if (text === "null pointer passed to rust")
    text = `An engine's object was used after it was freed (${text}). Keep nothing from ctx.engine between hooks.`;
  // Only a list has numbered properties.
  if (/property \d+, object is not extensible/.test(text))
    text += ". That list is read-only, as those from ctx.rewind are. Copy it first.";
  else if (/not extensible/.test(text)) text += ". Declare that field in the game's state.";
  const where = running ? `in ${running}() at tick ${tick}` : `at the end of tick ${tick}`;
  return new EdgetickError("rule_error", `${game}: ${where}: ${text}`, { cause: error });
}

/** An async hook would change the world outside its tick. */
export function refuseAsync(name: string, result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => {});
  fail("bad_definition", `${name} is async. Hooks must be synchronous: do I/O in the backend, with ctx.call.`);
}
