// Asks before each action, in a modal form that stays open until the server has done it.
import { messageOf } from "../../core/errors.ts";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import type { SignalForm } from "../answers.ts";
import { post } from "./api.ts";
import { type Child, h } from "./dom.ts";
import { playersText, toast } from "./widgets.ts";

const HOUR_MS = 3_600_000;
const BAN_HOURS = { "1 hour": 1, "1 day": 24, "7 days": 168, "30 days": 720, "Until it is lifted": null };

interface Question {
  readonly title: Child;
  readonly body: Child;
  readonly verb: string;
  readonly isHarmless?: boolean;
  /** Shown once it is done. */
  readonly done: string;
  act(): Promise<void>;
}

/** Resolves when the dialog has closed, whether or not the action was done. */
function ask(question: Question): Promise<void> {
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = h("button", { class: question.isHarmless ? "primary" : "primary danger" }, question.verb);
  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await question.act();
      dialog.close();
      toast(question.done);
    } catch (error) {
      problem.textContent = messageOf(error);
      confirm.disabled = false;
    }
  }
  const cancel = h("button", { type: "button", click: () => dialog.close() }, "Cancel");
  const title = h("h2", { id: "question" }, question.title);
  const form = h("form", { submit }, title, question.body, problem, h("div", { class: "actions" }, cancel, confirm));
  const dialog: HTMLDialogElement = document.body.appendChild(h("dialog", { "aria-labelledby": "question" }, form));
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}

const field = (label: string, control: Child): Child => h("label", {}, h("span", {}, label), control);
const note = (text: string): Child => h("p", { class: "muted" }, text);
const reasonInput = (): HTMLInputElement => h("input", { maxlength: MAX_REASON_LENGTH, autocomplete: "off" });

export function askKick(match: string, player: string, name: string): Promise<void> {
  const reason = reasonInput();
  return ask({
    title: ["Kick ", playersText(name)],
    body: [
      note("They lose their seat, and cannot come back to this match."),
      field("Reason, which they are shown", reason),
    ],
    verb: "Kick",
    done: "The player was kicked.",
    act: () => post(`${match}/kick`, { player, reason: reason.value }),
  });
}

export function askEnd(match: string, code: string): Promise<void> {
  const reason = reasonInput();
  return ask({
    title: `End match ${code}`,
    body: [note("It ends as abandoned, so nobody is ranked."), field("Reason, which players are shown", reason)],
    verb: "End match",
    done: "The match has ended.",
    act: () => post(`${match}/end`, { reason: reason.value }),
  });
}

export function askBan(player: string, name: string): Promise<void> {
  const reason = reasonInput();
  const length = h(
    "select",
    {},
    Object.keys(BAN_HOURS).map((label) => h("option", { selected: label === "1 day" }, label)),
  );
  return ask({
    title: ["Ban ", playersText(name)],
    body: [
      note("They lose every live seat, and can join no game."),
      field("Reason, which they are shown", reason),
      field("For", length),
    ],
    verb: "Ban",
    done: "The player is banned.",
    act() {
      const hours = BAN_HOURS[length.value as keyof typeof BAN_HOURS];
      return post("player/ban", { player, reason: reason.value, untilMs: hours && Date.now() + hours * HOUR_MS });
    },
  });
}

export function askUnban(player: string, name: string): Promise<void> {
  return ask({
    title: ["Lift the ban on ", playersText(name)],
    body: note("They can play again at once."),
    verb: "Lift ban",
    isHarmless: true,
    done: "The ban is lifted.",
    act: () => post("player/unban", { player }),
  });
}

export function askErase(player: string, name: string): Promise<void> {
  return ask({
    title: ["Erase ", playersText(name)],
    body: [
      note(
        "They lose their seats, ratings and history, and the replays of their matches are erased. A ban stays in force. It cannot be undone.",
      ),
      field("Type erase to confirm", h("input", { required: true, pattern: "[Ee]rase", autocomplete: "off" })),
    ],
    verb: "Erase",
    done: "The player was erased.",
    act: () => post("player/forget", { player }),
  });
}

/** A control for one field of a signal, and the function that reads its value. */
function controlFor(
  { name, input, min, max, isInteger, choices = [] }: SignalForm["fields"][number],
  initial: unknown,
): [Child, () => unknown] {
  if (input === "select") {
    const select = h(
      "select",
      {},
      choices.map((value) => h("option", { value, selected: value === initial }, value)),
    );
    return [select, () => select.value];
  }
  if (input === "json") {
    const area = h("textarea", { rows: 3, spellcheck: "false" }, JSON.stringify(initial));
    function parse(): unknown {
      try {
        return JSON.parse(area.value);
      } catch (error) {
        throw new Error(`${name} is not JSON: ${messageOf(error)}`, { cause: error });
      }
    }
    return [area, parse];
  }
  if (input === "checkbox") {
    const box = h("input", { type: input, checked: initial === true });
    return [box, () => box.checked];
  }
  const limits = input === "text" ? { maxlength: max } : { min, max, step: isInteger ? 1 : "any", required: true };
  const box = h("input", { type: input, value: String(initial), autocomplete: "off", ...limits });
  return [box, () => (input === "text" ? box.value : box.valueAsNumber)];
}

export function askSignal(match: string, signals: readonly SignalForm[]): Promise<void> {
  const fields = h("div", { class: "fields" });
  let readers: [string, () => unknown][] = [];
  function change(): void {
    const { template, fields: wanted } = signals[choice.selectedIndex]!;
    const controls = wanted.map((one) => [one, ...controlFor(one, template[one.name])] as const);
    readers = controls.map(([{ name }, , read]) => [name, read]);
    const labelled = controls.map(([{ name, input }, control]) =>
      field(input === "json" ? `${name}, as JSON` : name, control),
    );
    fields.replaceChildren(...h("div", {}, labelled).childNodes);
  }
  const choice = h(
    "select",
    { change },
    signals.map(({ name }) => h("option", {}, name)),
  );
  change();
  return ask({
    title: "Send a signal",
    body: [field("Signal", choice), fields],
    verb: "Send",
    isHarmless: true,
    done: "The rules have had the signal.",
    act() {
      const payload = Object.fromEntries(readers.map(([name, read]) => [name, read()]));
      return post(`${match}/signal`, { name: choice.value, payload });
    },
  });
}
