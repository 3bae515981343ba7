// Under `npm start`, a match lives through your edits. This says what an edit to the game's fields did to it.
import type { Game, Rules } from "edgetick";

const KEPT = `Your edit changed the game's fields. This match kept its seats, and every field whose name is the same.
  A new field has its default, because setup and join do not run again.`;
const REPLACED = `Your edit changed the game's fields, and this is a new match.
  If the old match could not be opened, the terminal names the field that no longer fits.`;

/** Shows the note about edits, and a button that ends the match. */
export function showEdits(code: string, definition: Game | Rules): void {
  const { fingerprint } = "game" in definition ? definition.game : definition;
  const before = JSON.parse(sessionStorage.getItem("edits") ?? "null") as { code: string; fingerprint: number } | null;
  sessionStorage.setItem("edits", JSON.stringify({ code, fingerprint }));

  const note = Object.assign(document.createElement("p"), { id: "edits" });
  if (before && before.fingerprint !== fingerprint) note.textContent = before.code === code ? KEPT : REPLACED;
  const restart = Object.assign(document.createElement("button"), { textContent: "New match" });
  restart.onclick = async () => {
    await fetch(`/dev/end/${code}`, { method: "POST" });
    location.reload();
  };
  note.append(" ", restart);
  document.body.append(note);
}
