/** Requests and options. Names in snake_case are the API's own fields. Every time is in seconds. */

export type Risk = "safe" | "low" | "medium" | "high" | "critical" | "unrated";
export type Decision = "approve" | "edit" | "answer" | "reject" | "done";
export type Args = Record<string, unknown>;

/** A request as the server last described it. Like any object it is truthy: test `proceed`. */
export interface Result<A = Args> {
  id: string;
  url: string;
  kind: "action" | "question" | "handoff" | "flag";
  status: string;
  proceed: boolean;
  /** Written for a model: what happened, and whether to try again. */
  message: string;
  session: string | null;
  tool: string | null;
  /** The arguments to run, which a reviewer may have edited. Only an action has them. */
  args: A;
  answer: unknown;
  comment: string | null;
  decided_by: string | null;
  claimed: boolean;
  outcome: { ok: boolean; detail: string | null } | null;
  created_at: string;
  expires_at: string | null;
  [field: string]: unknown;
}

export interface ClientOptions {
  /** By default HITL_URL. */
  url?: string;
  /** By default HITL_TOKEN. */
  token?: string;
  /** By default HITL_SESSION. */
  session?: string;
  /** How long a post, read or claim keeps trying a server that is down or busy. By default 60. */
  retryFor?: number;
}

/** Fields that can be the same for many requests. */
export interface Background {
  timeout?: number;
  require_human?: boolean;
  capability?: string;
  reasons?: string[];
  allowed?: Decision[];
  links?: { label: string; url: string }[];
  context?: Args;
  correlation?: Record<string, string>;
  workspace?: { root: string; cwd?: string; home?: string };
}

export interface Fields extends Background {
  risk?: Risk;
  summary?: string;
  session?: string;
  key?: string;
}

export interface Waiting {
  /** How long to wait. By default, until the request expires. */
  maxWait?: number;
  /** Whether `maxWait` and an abort withdraw the request. By default they do. */
  withdraw?: boolean;
  signal?: AbortSignal;
}

export interface ActionOptions extends Fields, Waiting {
  /** A JSON Schema that an edit must satisfy. */
  args_schema?: object;
  /** Whether a key whose request was withdrawn earlier leads to a new request. By default it does not. */
  askAgain?: boolean;
}

export interface QuestionOptions extends Fields, Waiting {
  options?: string[];
  multiple?: boolean;
  allow_other?: boolean;
  answer_schema?: object;
}

/** Text, or a function that makes it from a call's arguments. */
export type PerCall<A> = string | ((args: A) => string | undefined);

export interface GuardOptions<A> extends Omit<ActionOptions, "key" | "session" | "summary"> {
  key?: PerCall<A>;
  session?: PerCall<A>;
  summary?: PerCall<A>;
}

export interface Flag {
  kind: string;
  target: string;
  title: string;
  severity?: "info" | "warning" | "critical";
  body?: string;
  url?: string;
  session?: string;
}
