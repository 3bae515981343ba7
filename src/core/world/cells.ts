// The places in a row. This file imports nothing, which lets esbuild inline its constants.
export const ID = 0;
export const OWNER_CELL = 1;
export const FIRST_CELL = 2;
export const NO_OWNER = -1;
