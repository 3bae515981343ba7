export type { Admin, AdminOptions } from "../http/options.ts";
export { createAdmin } from "./create-admin.ts";
