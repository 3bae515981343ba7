/**
 * Stands in for check-early.ts in a bundle for a page or a Worker, so that pages do not download the checks.
 * `defineRules` runs them in every build, so a Worker with a bad definition still refuses to start.
 */
export function checkEarly(): void {}
