// The check that `defineGame` runs. The `browser` field of ./package.json swaps it for check-early.browser.ts.
export { checkGame as checkEarly } from "./check-game.ts";
