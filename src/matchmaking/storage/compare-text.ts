/** Orders text by code point, as SQLite does. JavaScript's `<` puts an emoji before the end of the basic plane. */
export function compareText(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
