// The draft's attachments. Each is admitted as soon as it is chosen, and shown as the model will get it.

import { ApiError, call, request } from "./api.js";
import { documentFacts } from "./documents.js";
import { element, humanBytes } from "./dom.js";
import { problem } from "./remedies.js";
import { view } from "./viewer.js";

/**
 * @import { Part, Size } from "./api.js"
 * @typedef {object} Preview
 * @property {object[]} files
 * @property {Part[]} parts
 * @property {(Size & {url: string, bytes: number})[]} images
 * @property {number} tokens
 * @property {{code: string, message: string}[]} notices
 * @typedef {object} Item
 * @property {string} name
 * @property {Promise<ArrayBuffer>} bytes Taken at once, so that the file may change afterwards.
 * @property {{convert?: string, encoding?: string}} choices What the user chose after a refusal.
 * @property {AbortController} [upload] Stops the server's work on it.
 * @property {HTMLElement} card
 * @property {Promise<Preview | ApiError>} [prepared]
 * @property {boolean} [hasImages]
 */

const ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  "windows-874": "Thai",
  shift_jis: "Japanese",
  "euc-jp": "Japanese",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  "euc-kr": "Korean",
  "utf-16le": "Unicode",
};

export class Tray {
  /** @type {Item[]} */
  items = [];

  /**
   * @param {HTMLElement} list
   * @param {() => string} model Gives the chosen model, or an empty string.
   * @param {() => void} onChange
   */
  constructor(list, model, onChange) {
    this.list = list;
    this.model = model;
    this.onChange = onChange;
  }

  /** @param {File[]} files */
  add(files) {
    for (const file of files) {
      const item = { name: file.name, bytes: read(file), choices: {}, card: element("li") };
      this.items.push(item);
      this.list.append(item.card);
      this.prepare(item);
    }
  }

  /** What the model gets depends on the model. */
  refresh() {
    for (const item of this.items) this.prepare(item);
  }

  /**
   * The `files` of a prompt. It waits for any that are being prepared, and throws if one was refused.
   * @param {Item[]} items
   * @returns {Promise<object[]>}
   */
  async files(items) {
    const prepared = items.map((item) => item.prepared);
    const previews = await Promise.all(prepared);
    // Choosing another model meanwhile stops an upload and starts it again.
    if (items.some((item, index) => item.prepared !== prepared[index])) return this.files(items);
    if (items.some((item) => !this.items.includes(item))) throw new DOMException("a card was removed", "AbortError");
    return previews.flatMap((preview) => {
      if (!(preview instanceof ApiError)) return preview?.files ?? [];
      throw ApiError.advising(preview.code, preview.message, "remove that attachment to send the rest");
    });
  }

  /** @param {Item[]} items */
  remove(items) {
    for (const item of items) {
      item.upload?.abort();
      item.card.remove();
    }
    this.items = this.items.filter((item) => !items.includes(item));
    this.onChange();
  }

  /** @param {Item} item */
  prepare(item) {
    const query = new URLSearchParams({ name: item.name, ...item.choices });
    item.upload?.abort();
    item.upload = new AbortController();
    const { signal } = item.upload;
    if (this.model()) query.set("model", this.model());
    this.draw(item, "card", element("div", {}, element("strong", {}, item.name), element("small", {}, "Preparing…")));
    /** @type {Promise<Preview | ApiError>} */
    const prepared = item.bytes
      .then((body) => request(`/preview?${query}`, { method: "POST", body, signal }))
      .then(async (response) => (await response.json()).data)
      .catch(ApiError.from);
    item.prepared = prepared;
    void prepared.then(async (result) => {
      if (signal.aborted) return;
      if (result instanceof ApiError) return this.draw(item, "card refused", this.refusal(item, result));
      item.hasImages = result.parts[0].type === "image";
      this.draw(item, "card", summary(item.name, (await item.bytes).byteLength, result));
    });
  }

  /**
   * @param {Item} item
   * @param {ApiError} error
   * @returns {HTMLElement}
   */
  refusal(item, error) {
    const offers = (/** @type {string} */ kind) => error.remedies.some((remedy) => remedy.kind === kind);
    const choose = (/** @type {Item["choices"]} */ choice) => {
      Object.assign(item.choices, choice);
      this.prepare(item);
    };
    const cause = problem({ message: error.message });
    if (offers("convert")) {
      return element("div", {}, cause, element("button", { type: "button", onclick: () => choose({ convert: "true" }) }, "Convert"));
    }
    if (offers("name_encoding")) return element("div", {}, cause, encodingMenu((encoding) => choose({ encoding })));
    return problem(error);
  }

  /**
   * @param {Item} item
   * @param {string} className
   * @param {HTMLElement} content
   */
  draw(item, className, content) {
    const remove = element("button", { type: "button", className: "remove plain", ariaLabel: `Remove ${item.name}` }, "×");
    remove.onclick = () => this.remove([item]);
    item.card.className = className;
    item.card.replaceChildren(content, remove);
    this.onChange();
  }
}

/**
 * A file that no limit allows is refused here, before the browser reads it.
 * @param {File} file
 * @returns {Promise<ArrayBuffer>}
 */
async function read(file) {
  const { uploadBytes } = (await call("GET", "/limit")).data;
  if (file.size > uploadBytes) {
    const message = `${file.name}: it is ${file.size} bytes, exceeding the ${uploadBytes}-byte limit`;
    throw ApiError.advising("source_too_large", message, "attach a smaller part of it");
  }
  return file.arrayBuffer().catch(() => {
    throw ApiError.advising("unreadable_file", `${file.name}: it cannot be read`, "if it is a folder, attach the files in it");
  });
}

/**
 * @param {(encoding: string) => void} choose
 * @returns {HTMLElement}
 */
function encodingMenu(choose) {
  const options = Object.entries(ENCODINGS).map(([label, script]) => new Option(`${script} (${label})`, label));
  const menu = element("select", { ariaLabel: "Encoding" }, new Option("Choose its encoding", ""), ...options);
  menu.onchange = () => choose(menu.value);
  return menu;
}

/**
 * @param {Part} part
 * @returns {string[]} The text that the model gets of it.
 */
function textsOf(part) {
  if (part.type === "file") return [part.text];
  if (part.type !== "document") return [];
  const { blocks, notes = [] } = part.view;
  return [blocks.map((block) => (block.type === "text" ? block.text : "")).join(""), ...notes];
}

/**
 * @param {Preview} preview
 * @returns {string}
 */
function extent({ parts: [part], images }) {
  if (part.type === "document") return documentFacts(part, images.length);
  if (part.type !== "image") return "Text";
  const size = (/** @type {Size} */ { width, height }) => `${width}×${height}`;
  return `${size(part.origin.size)} → ${size(images[0])}${images.length > 1 ? ` in ${images.length} images` : ""}`;
}

/**
 * @param {string} name
 * @param {number} sourceBytes
 * @param {Preview} preview
 * @returns {HTMLElement}
 */
function summary(name, sourceBytes, preview) {
  const { parts, images, tokens, notices } = preview;
  const texts = parts.flatMap(textsOf);
  const sentBytes = images.reduce((sum, image) => sum + image.bytes, new Blob(texts).size);
  const facts = [
    extent(preview),
    `${humanBytes(sourceBytes)} → ${humanBytes(sentBytes)} · ~${tokens.toLocaleString("en")} tokens`,
    // The first two lines say all that a document's notice of conversion does.
    ...notices.filter(({ code }) => code !== "converted" || parts[0].type !== "document").map(({ message }) => message),
  ];
  const onclick = () => view(`${name}, as the model will see it`, [...texts.map((text) => ({ text })), ...images]);
  return element(
    "button",
    { type: "button", className: "open plain", title: "See what the model will see", onclick },
    images.length > 0 ? element("img", { className: "thumbnail", src: images[0].url, alt: "" }) : element("span", { className: "thumbnail" }, "Aa"),
    element("span", {}, element("strong", {}, name), ...facts.map((fact) => element("small", {}, fact))),
  );
}
