// The HTTP API. The token goes in a header and never in a cookie, so no other page can borrow it.

import { byId } from "./dom.js";

/**
 * @typedef {{kind: string, text?: string, unit?: string, first?: number, last?: number, needs_vision?: boolean}} Remedy
 * @typedef {{code: string, message: string, hint?: string, remedies?: Remedy[]}} Report
 * @typedef {{width: number, height: number}} Size
 * @typedef {Size & {id: string, filename: string}} Reference
 * @typedef {{type: "image", attachment: Reference, tiles?: Reference[], origin: {size: Size}}} ImagePart
 * @typedef {{type: "file", name: string, path?: string, text: string}} FilePart
 * @typedef {{type: "inline", row: {filename?: string}} | {type: "link", uri: string}} OtherPart
 * @typedef {{type: "text", text: string} | {type: "picture", attachment: Reference}} Block
 * @typedef {{extent: string, blocks: Block[], notes?: string[]}} View
 * @typedef {{type: "document", kind: string, name: string, path?: string, view: View}} DocumentPart
 * @typedef {{type: "text", text: string} | ImagePart | FilePart | DocumentPart | OtherPart} Part
 * @typedef {{name: string, arguments: string}} Call
 * @typedef {{type: "text" | "reasoning", text: string} | ({type: "tool_call"} & Call)} Output
 * @typedef {{role: "user" | "tool", parts: Part[]} | {role: "assistant", outputs: Output[]}
 *   | {role: "summary", through: number}} Message
 * @typedef {{id: string, parts: Part[], delivery: string}} Input
 * @typedef {{code: string, message: string}} Notice
 * @typedef {{status: string, notices: Notice[], error?: Report}} Outcome
 * @typedef {object} Snapshot
 * @property {{title: string}} session
 * @property {(Message & {seq: number})[]} messages
 * @property {(Outcome & {through: number})[]} turns
 * @property {{reasoning: string, text: string, notices: Notice[]} | null} running
 * @property {Input[]} pending
 * @typedef {{type: "snapshot", snapshot: Snapshot}
 *   | {type: "queued", input: Input}
 *   | {type: "started", input: string, parts: Part[]}
 *   | {type: "tool_result", parts: Part[]}
 *   | {type: "text" | "reasoning", text: string}
 *   | {type: "tool_call", call: Call}
 *   | ({type: "notice"} & Notice)
 *   | ({type: "finished", inputs: string[]} & Outcome)} SessionEvent
 */

const RECONNECT_MILLISECONDS = 1000;

export class ApiError extends Error {
  /** @param {Report} report */
  constructor({ code, message, remedies = [] }) {
    super(message);
    this.code = code;
    this.remedies = remedies;
  }

  /**
   * An error that arose on this page.
   * @param {string} code
   * @param {string} message
   * @param {string} advice
   * @returns {ApiError}
   */
  static advising(code, message, advice) {
    return new ApiError({ code, message, remedies: [{ kind: "advice", text: advice }] });
  }

  /**
   * @param {unknown} thrown
   * @returns {ApiError}
   */
  static from(thrown) {
    if (thrown instanceof ApiError) return thrown;
    const message = `the request failed: ${String(thrown)}`;
    return ApiError.advising("unreachable", message, "check that the server is still running");
  }
}

/** Takes the token out of the address that `attache serve` printed. */
export function adoptToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

/** @returns {Promise<void>} */
function signIn() {
  const dialog = byId("sign-in", HTMLDialogElement);
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const save = () => resolve(localStorage.setItem("token", byId("token", HTMLInputElement).value.trim()));
    dialog.addEventListener("close", save, { once: true });
  });
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  for (;;) {
    const headers = new Headers(options.headers);
    headers.set("authorization", `Bearer ${(localStorage.getItem("token") ?? "").replace(/[^ -~]/g, "")}`);
    const response = await fetch(`/api${path}`, { ...options, headers });
    if (response.ok) return response;
    if (response.status !== 401) throw new ApiError((await response.json()).error);
    await signIn();
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>} The response's JSON, which the caller gives its type.
 */
export async function call(method, path, body) {
  const headers = { "content-type": "application/json" };
  const response = await request(path, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

/**
 * Hands over a session's snapshot and then its events, until `signal` aborts. After a dropped
 * connection it starts again from a new snapshot. It fails if the server refuses, as it does once the
 * session is deleted. `EventSource` cannot send the token.
 * @param {string} session
 * @param {AbortSignal} signal
 * @param {(event: SessionEvent) => void} take
 * @returns {Promise<void>}
 */
export async function follow(session, signal, take) {
  while (!signal.aborted) {
    try {
      await readEvents(await request(`/session/${session}/follow`, { signal }), take);
    } catch (thrown) {
      if (thrown instanceof ApiError) throw thrown;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MILLISECONDS));
  }
}

/**
 * @param {Response} response
 * @param {(event: SessionEvent) => void} take
 */
async function readEvents(response, take) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; (chunk = (await reader?.read())?.value); ) {
    // Only the new text is searched, since a snapshot is one line that may run to megabytes.
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: ")) take(JSON.parse(line.slice(6)));
    }
  }
}
