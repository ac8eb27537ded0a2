// The messages of the open session.

import { request } from "./api.js";
import { documentFacts } from "./documents.js";
import { byId, element } from "./dom.js";
import { problem } from "./remedies.js";
import { markdown } from "./markdown.js";
import { view } from "./viewer.js";

/** @import { DocumentPart, Message, Notice, Outcome, Output, Part, Reference, SessionEvent, Snapshot } from "./api.js" */

const FOLLOW_WITHIN_PIXELS = 80;

const conversation = byId("conversation", HTMLElement);
const scroller = byId("scroller", HTMLElement);

/**
 * The block that streamed words run on in.
 * @type {{type: string, text: string, node: HTMLElement, isStale: boolean} | null}
 */
let streaming = null;

/** @type {Map<string, Promise<string>>} */
const objectUrls = new Map();

/** @type {WeakMap<Element, Reference>} */
const unloaded = new WeakMap();

// A long session has many images, so each is fetched only when it comes into view.
const loader = new IntersectionObserver((sightings) => {
  for (const { target, isIntersecting } of sightings) {
    const reference = unloaded.get(target);
    if (!isIntersecting || !reference) continue;
    loader.unobserve(target);
    objectUrl(reference).then(
      (url) => target.setAttribute("src", url),
      () => target.setAttribute("alt", "The stored image is missing"),
    );
  }
});

export function clear() {
  loader.disconnect();
  for (const url of objectUrls.values()) url.then(URL.revokeObjectURL, () => {});
  objectUrls.clear();
  streaming = null;
  conversation.replaceChildren();
}

/** @param {Snapshot} snapshot */
function showSnapshot({ messages, turns, running }) {
  clear();
  const endings = new Map(turns.map((turn) => [turn.through, turn]));
  for (const message of messages) {
    conversation.append(...renderMessage(message));
    const ending = endings.get(message.seq);
    if (ending) conversation.append(...renderNotices(ending.notices), ...renderEnding(ending));
  }
  if (running) conversation.append(...renderNotices(running.notices));
  scroller.scrollTop = scroller.scrollHeight;
  if (running?.reasoning) stream("reasoning", running.reasoning);
  if (running?.text) stream("text", running.text);
}

/** @param {SessionEvent} event */
export function showEvent(event) {
  switch (event.type) {
    case "snapshot":
      return showSnapshot(event.snapshot);
    case "text":
    case "reasoning":
      return stream(event.type, event.text);
    case "started":
      return append(renderMessage({ role: "user", parts: event.parts }));
    case "tool_call":
      return append([renderOutput({ type: "tool_call", ...event.call })]);
    case "tool_result":
      return append(renderMessage({ role: "tool", parts: event.parts }));
    case "notice":
      return append([aside(event.message)]);
    case "finished":
      // Cancelling a prompt that waits must not split the answer that is streaming.
      if (event.status !== "cancelled") append(renderEnding(event));
  }
}

/**
 * What to call a part in one line.
 * @param {Part} part
 * @returns {string}
 */
export function describe(part) {
  switch (part.type) {
    case "text":
      return part.text;
    case "image":
      return part.attachment.filename;
    case "file":
    case "document":
      return part.path ?? part.name;
    case "link":
      return part.uri.slice(0, 200);
    case "inline":
      return part.row.filename ?? "imported file";
  }
}

/**
 * @param {"text" | "reasoning"} type
 * @param {string} words
 */
function stream(type, words) {
  if (streaming?.type !== type) {
    const node = element("div");
    append([node]);
    streaming = { type, text: "", node, isStale: false };
  }
  const block = streaming;
  block.text += words;
  if (block.isStale) return;
  block.isStale = true;
  requestAnimationFrame(() => {
    block.isStale = false;
    following(() => block.node.replaceChildren(renderOutput({ type, text: block.text })));
  });
}

/** @param {HTMLElement[]} nodes */
function append(nodes) {
  streaming = null;
  following(() => conversation.append(...nodes));
}

/**
 * Makes a change, and stays at the end unless the reader has scrolled away from it.
 * @param {() => void} change
 */
function following(change) {
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOW_WITHIN_PIXELS;
  change();
  if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

/**
 * @param {Message} message
 * @returns {HTMLElement[]}
 */
function renderMessage(message) {
  switch (message.role) {
    case "user":
      return [element("div", { className: "prompt" }, ...message.parts.map(renderPart))];
    case "tool":
      return message.parts.filter((part) => part.type === "image" || part.type === "document").map(renderPart);
    case "assistant":
      return message.outputs.map(renderOutput);
    case "summary":
      return [aside(`A summary stands in for the first ${message.through} messages.`)];
  }
}

/**
 * A compaction is left out, since its summary is among the messages.
 * @param {Notice[]} notices
 * @returns {HTMLElement[]}
 */
function renderNotices(notices) {
  return notices.filter(({ code }) => code !== "compacted").map(({ message }) => aside(message));
}

/**
 * @param {Outcome} outcome
 * @returns {HTMLElement[]}
 */
function renderEnding({ status, error }) {
  if (error) return [problem(error)];
  return status === "interrupted" ? [aside("Stopped.")] : [];
}

/**
 * @param {Output} output
 * @returns {HTMLElement}
 */
function renderOutput(output) {
  if (output.type === "tool_call") return aside(`${output.name} ${output.arguments.slice(0, 200)}`);
  if (output.type === "reasoning") return aside(output.text);
  return element("div", { className: "answer" }, ...markdown(output.text));
}

/**
 * @param {Part} part
 * @returns {HTMLElement}
 */
function renderPart(part) {
  const name = describe(part);
  if (part.type === "text") return element("p", {}, name);
  const button = element("button", { type: "button", className: "attached plain" }, element("small", {}, name));
  if (part.type === "file") button.onclick = () => view(name, [{ text: part.text }]);
  if (part.type === "document") {
    const pictures = part.view.blocks.filter((block) => block.type === "picture");
    button.append(element("small", {}, documentFacts(part, pictures.length)));
    button.onclick = () => viewDocument(part);
  }
  if (part.type === "image") {
    const { attachment, tiles = [attachment] } = part;
    const image = element("img", { alt: "", width: attachment.width, height: attachment.height });
    unloaded.set(image, attachment);
    loader.observe(image);
    button.prepend(image);
    button.onclick = async () => view(name, await Promise.all(tiles.map(picture)));
  }
  return button;
}

/** @param {DocumentPart} part */
async function viewDocument(part) {
  const { blocks, notes = [] } = part.view;
  const pieces = await Promise.all(blocks.map((block) => (block.type === "text" ? block : picture(block.attachment))));
  view(describe(part), [...pieces, ...notes.map((text) => ({ text }))]);
}

/**
 * @param {Reference} reference
 * @returns {Promise<import("./viewer.js").Piece>}
 */
function picture(reference) {
  return objectUrl(reference).then(
    (url) => ({ url }),
    () => ({ text: "The stored image is missing" }),
  );
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
function aside(text) {
  return element("p", { className: "aside" }, text);
}

/**
 * @param {Reference} reference
 * @returns {Promise<string>}
 */
function objectUrl({ id }) {
  const fetchObject = async () => URL.createObjectURL(await (await request(`/attachment/${id}`)).blob());
  const url = objectUrls.get(id) ?? fetchObject();
  objectUrls.set(id, url);
  return url;
}
