/** The page's own rules for `edgetick-devtools` win over those for `:host`, so an author can move the panel. */
export const STYLE = `
:host { all: initial; position: fixed; right: 8px; bottom: 8px; z-index: 1000; color-scheme: dark; }
* { box-sizing: border-box; }
.panel { max-height: calc(100dvh - 72px); overflow: auto; padding: 6px 10px; border: 1px solid #2e3b55; border-radius: 8px;
  background: #101724eb; color: #e9eef8; font: 12px/1.5 system-ui, sans-serif; accent-color: #5ee0b0; }
.panel[open] { width: 260px; }
summary { cursor: pointer; font-weight: 600; user-select: none; }
section { display: grid; break-inside: avoid; grid-template-columns: minmax(0, 1fr); gap: 4px; margin-top: 6px; padding-top: 6px; border-top: 1px solid #2e3b55; }
fieldset { display: contents; }
.row { display: flex; justify-content: space-between; gap: 6px; }
.row:empty { display: none; }
.row > span { color: #97a5bf; white-space: nowrap; }
output, pre { font-family: ui-monospace, monospace; overflow-wrap: anywhere; }
canvas { display: block; width: 100%; height: 24px; background: #ffffff0a; }
label { display: flex; align-items: center; gap: 4px; }
input { margin: 0; font: inherit; }
input[type=search] { width: 100%; margin-top: 4px; }
button { flex: auto; padding: 3px; white-space: nowrap; border: 1px solid #2e3b55; border-radius: 5px; background: #202b40; color: inherit; font: inherit; cursor: pointer; }
button:disabled { opacity: 0.5; cursor: default; }
pre { max-height: 180px; margin: 4px 0 0; overflow: auto; font-size: 11px; white-space: pre-wrap; }
`;
