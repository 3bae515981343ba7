// Why a row left a snapshot. A replaced row comes back at once, with another owner or other hidden fields.
export const DESPAWNED = 0;
export const HIDDEN = 1;
export const REPLACED = 2;
