import { cloudflare } from "@cloudflare/vite-plugin";
import { defineConfig } from "vite";

// `npm start` sets this variable. It holds the folder of the local storage, and the console's secret for that run.
const local = JSON.parse(process.env.EDGETICK_VITE_OPTIONS ?? "{}");

export default defineConfig({
  // The plugin reads wrangler.toml, and runs the Worker in workerd beside the page.
  plugins: [cloudflare(local)],
  // On an older Node, the scripts install a newer one into this folder.
  server: { watch: { ignored: ["**/.node/**"] } },
});
