/** What a model said beside its tool calls. The AI SDK shows that to a model's middleware, but not to tools. */

import type { LanguageModelMiddleware } from "ai";

const LONGEST_QUOTE = 2000;
/** Calls that never reach a guarded tool leave their words behind, so the oldest are dropped. */
const MOST_KEPT = 1000;
const waiting = new Map<string, string>();

function note(callId: string, said: string): void {
  // Two runs with the same call id: no words are better than the other run's.
  waiting.set(callId, waiting.has(callId) ? "" : shortened(said.trim()));
  if (waiting.size > MOST_KEPT) waiting.delete(waiting.keys().next().value as string);
}

function shortened(said: string): string {
  // Without the word that was cut: part of a secret might not be recognised and masked.
  const text = said.length > LONGEST_QUOTE ? `${said.slice(0, LONGEST_QUOTE).replace(/[!-~]+$/, "")} …` : said;
  return Buffer.from(text).toString();
}

export function takeWords(callId: string): string | undefined {
  const said = waiting.get(callId);
  waiting.delete(callId);
  return said;
}

/** Middleware for `wrapLanguageModel`, with which the card shows what the model said beside its call. */
export const modelWords: LanguageModelMiddleware = {
  specificationVersion: "v3",

  async wrapGenerate({ doGenerate }) {
    const result = await doGenerate();
    const said = result.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
    for (const part of result.content) if (part.type === "tool-call") note(part.toolCallId, said);
    return result;
  },

  async wrapStream({ doStream }) {
    const result = await doStream();
    let said = "";
    const listening: Parameters<typeof result.stream.pipeThrough>[0] = new TransformStream({
      transform(part, next) {
        if (part.type === "text-delta") said += part.delta;
        if (part.type === "tool-call") note(part.toolCallId, said);
        next.enqueue(part);
      },
    });
    return { ...result, stream: result.stream.pipeThrough(listening) as typeof result.stream };
  },
};
