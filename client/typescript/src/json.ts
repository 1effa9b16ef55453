/** JSON that loses nothing: `JSON.parse` rounds big integers, and `JSON.stringify` drops what it cannot write. */

import { isInteger, parse, stringify } from "lossless-json";
import type { Args } from "./types.js";

/** An integer that a number cannot hold becomes a bigint. */
export function fromJson(text: string): unknown {
  return parse(text, null, (digits) =>
    isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits),
  );
}

export function toJson(value: unknown): string {
  return stringify(snapshot(value)) ?? "null";
}

export function isRecord(value: unknown): value is Args {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function mapValues<T, U>(record: Record<string, T>, change: (value: T, name: string) => U) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** A deep copy. Throws TypeError for a value that a reviewer could not be shown for what it is. */
export function snapshot<T>(value: T, path?: string): T;
export function snapshot(value: unknown, path = ""): unknown {
  if (value === null || ["string", "boolean", "bigint"].includes(typeof value)) return value;
  if (Number.isFinite(value)) return value;
  if (value instanceof Date && !Number.isNaN(value.getTime())) return new Date(value);
  if (Array.isArray(value)) return Array.from(value, (each, at) => snapshot(each, `${path}[${at}]`));
  if (isRecord(value)) {
    const given = Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined));
    return mapValues(given, (each, name) => snapshot(each, path ? `${path}.${name}` : name));
  }
  throw new TypeError(`\`${path}\` is not a JSON value, a bigint or a valid Date.`);
}

/** The approved JSON, in the types of what was sent. Throws TypeError for an edit that does not fit them. */
export function restore(sent: unknown, approved: unknown): unknown {
  if (approved === null) return null;
  if (typeof sent === "bigint") {
    if (!isInteger(String(approved))) throw new TypeError(`${toJson(approved)} is not a whole number.`);
    return BigInt(String(approved));
  }
  if (typeof sent === "number" && typeof approved === "bigint") {
    if (String(Number(approved)) !== String(approved)) throw new TypeError(`A number cannot hold ${approved}.`);
    return Number(approved);
  }
  if (sent instanceof Date) return dateOf(approved);
  if (Array.isArray(sent) && Array.isArray(approved)) {
    return approved.map((each, at) => restore(at < sent.length ? sent[at] : sent.at(-1), each));
  }
  if (isRecord(sent) && isRecord(approved)) return mapValues(approved, (each, name) => restore(sent[name], each));
  return approved;
}

/** `new Date` alone would read "1" as 2001, 30 February as March, and a time with no zone as this machine's. */
function dateOf(text: unknown): Date {
  const day = /^([+-]\d{6}|\d{4})-\d\d-\d\d(?=$|T.+(Z|[+-]\d\d:\d\d)$)/.exec(String(text))?.[0];
  const date = new Date(String(text));
  if (day && date.toJSON() && new Date(day).toJSON()?.startsWith(day)) return date;
  throw new TypeError(`${toJson(text)} is not a date such as 2026-03-01 or 2026-03-01T09:00:00Z.`);
}

/** A JSON Schema that keeps an edit to the names and types of these values. */
export function schemaOf(value: unknown): object {
  if (value === null) return {};
  if (typeof value === "bigint") return { type: "integer" };
  if (value instanceof Date) return { type: "string" };
  if (Array.isArray(value)) {
    const kinds = new Map(value.map(schemaOf).map((each) => [toJson(each), each]));
    return { type: "array", items: kinds.size ? { anyOf: [...kinds.values()] } : {} };
  }
  if (!isRecord(value)) return { type: typeof value };
  const properties = mapValues(value, schemaOf);
  return { type: "object", properties, required: Object.keys(value), additionalProperties: false };
}
