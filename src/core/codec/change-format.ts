// What the planner, the writer and the reader of a change must agree on.

// A list or a map changes by a script: runs of kept items, each followed by one of these.
export const END = 0;
export const DROP = 1;
export const INSERT = 2;
export const EDIT = 3;
export const CHANGE_ORDER = 2;
/** A string's change that starts with a length past this many bytes a character is a list of splices. */
export const MAX_CHARACTER_BYTES = 4;
