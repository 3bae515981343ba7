// The parts that every route's OpenAPI description repeats.
import type { z } from "@hono/zod-openapi";
import { errorAnswer } from "./schemas.ts";

type Json<Schema> = { content: { "application/json": { schema: Schema } } };

export const SIGNED_IN = [{ bearer: [] }];

export const REFUSED = {
  description: "A refusal. With status 429 or 503, Retry-After gives the seconds to wait.",
  content: { "application/json": { schema: errorAnswer } },
};

export function body<Schema extends z.ZodType>(schema: Schema): Json<Schema> & { required: true } {
  return { required: true, content: { "application/json": { schema } } };
}

export function answers<Schema extends z.ZodType>(
  description: string,
  schema: Schema,
): { 200: Json<Schema> & { description: string }; default: typeof REFUSED } {
  return { 200: { description, content: { "application/json": { schema } } }, default: REFUSED };
}
