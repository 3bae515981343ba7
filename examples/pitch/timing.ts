/** The rules hold up play for the goal replay, and the page shows it. */
export const REPLAY = { afterSeconds: 2, seconds: 4.5 };
