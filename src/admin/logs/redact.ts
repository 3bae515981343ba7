/** Gives a function that replaces each of the words where it stands alone. So the name "Al" leaves "Already" as it is. */
export function redactor(words: readonly string[], replacement: string): (text: string) => string {
  // A word that was quoted as JSON has its quotes and backslashes escaped.
  const spellings = new Set(words.flatMap((word) => (word ? [word, JSON.stringify(word).slice(1, -1)] : [])));
  if (spellings.size === 0) return (text) => text;
  const choices = [...spellings]
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pattern = new RegExp(`(?<![A-Za-z\\d])(?:${choices.join("|")})(?![A-Za-z\\d])`, "g");
  return (text) => text.replace(pattern, () => replacement);
}
