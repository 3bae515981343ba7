import { cloudflare } from "@cloudflare/vite-plugin";
import { defineConfig } from "vite";

// `npm start` sets this variable. It holds the folder of the local storage, and the console's secret for that run.
const local = JSON.parse(process.env.EDGETICK_VITE_OPTIONS ?? "{}");

// The plugin reads wrangler.toml, and runs the Worker in workerd beside the page.
export default defineConfig({ plugins: [cloudflare(local)] });
