/** The agents' side of Needs You: ask a person before acting, and fail closed. */

export { Client } from "./client.js";
export { ApiError, ConfigError, HitlError, NotApproved, Unreachable } from "./errors.js";
export type * from "./types.js";
