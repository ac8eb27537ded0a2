// The Markdown that models write, as DOM nodes. HTML stays text, and an image becomes a link to it.

import { element } from "./dom.js";

const FENCE = /^\s*(`{3,}|~{3,})/;
const HEADING = /^(#{1,6})\s+(.*)/;
const RULE = /^\s*([-*_])(\s*\1){2,}\s*$/;
const QUOTE = /^\s{0,3}>\s?/;
const ITEM = /^(\s{0,3})([-*+]|\d{1,9}[.)])\s+/;
const TABLE_RULE = /^\s*\|?\s*:?-+:?\s*\|[-|:\s]*$/;
const INLINE =
  /(`+)(.{1,2000}?)\1|\*\*(.{1,2000}?)\*\*|\*([^\s*][^*\n]{0,2000})\*|\b_([^\s_][^_\n]{0,2000})_\b|~~(.{1,2000}?)~~|!?\[([^\]\n]{0,500})\]\(([^\s)]{1,2000})\)|\\([\\`*_[\]|#])/g;
const MAX_DEPTH = 12;

/**
 * @param {string} text
 * @returns {HTMLElement[]}
 */
export function markdown(text) {
  return blocks(text.split("\n"), 0);
}

/**
 * @param {string[]} lines They are used up.
 * @param {number} depth
 * @returns {HTMLElement[]}
 */
function blocks(lines, depth) {
  const made = [];
  while (lines.length > 0) {
    if (lines[0].trim() === "") lines.shift();
    else made.push(depth > MAX_DEPTH ? element("p", {}, lines.splice(0).join("\n")) : block(lines, depth));
  }
  return made;
}

/**
 * Takes one block off the front of `lines`.
 * @param {string[]} lines
 * @param {number} depth
 * @returns {HTMLElement}
 */
function block(lines, depth) {
  const [first] = lines;
  const fence = FENCE.exec(first);
  if (fence) {
    const code = takeWhile(lines, (line) => !line.trim().startsWith(fence[1])).slice(1);
    lines.shift();
    return element("pre", { tabIndex: 0 }, element("code", {}, code.join("\n")));
  }
  const heading = HEADING.exec(first);
  if (heading || RULE.test(first)) {
    lines.shift();
    return heading ? element(heading[1].length < 3 ? "h3" : "h4", {}, ...inline(heading[2])) : element("hr");
  }
  if (QUOTE.test(first)) {
    const quoted = takeWhile(lines, (line) => QUOTE.test(line)).map((line) => line.replace(QUOTE, ""));
    return element("blockquote", {}, ...blocks(quoted, depth + 1));
  }
  if (ITEM.test(first)) return list(lines, depth);
  if (TABLE_RULE.test(lines[1] ?? "")) return table(takeWhile(lines, (line) => line.includes("|")));
  const goesOn = (/** @type {string} */ line) =>
    line.trim() !== "" && ![FENCE, HEADING, QUOTE, ITEM].some((start) => start.test(line));
  return element("p", {}, ...inline(takeWhile(lines, goesOn).join("\n")));
}

/**
 * Takes the first line, and those after it for as long as `belongs` holds.
 * @param {string[]} lines
 * @param {(line: string) => boolean} belongs
 * @returns {string[]}
 */
function takeWhile(lines, belongs) {
  const end = lines.findIndex((line, index) => index > 0 && !belongs(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

/**
 * @param {string[]} lines
 * @param {number} depth
 * @returns {HTMLElement}
 */
function list(lines, depth) {
  const start = parseInt(lines[0]);
  const made = Number.isNaN(start) ? element("ul") : element("ol", { start });
  for (let item; (item = ITEM.exec(lines[0] ?? "")); ) {
    const [marker, indent] = item;
    const [first, ...rest] = takeWhile(lines, (line) => line.trim() === "" || line.startsWith(`${indent}  `));
    const outdented = rest.map((line) => line.slice(Math.min(marker.length, line.search(/\S|$/))));
    made.append(element("li", {}, ...blocks([first.slice(marker.length), ...outdented], depth + 1)));
  }
  return made;
}

/**
 * @param {string[]} lines
 * @returns {HTMLElement}
 */
function table([heading, , ...body]) {
  const row = (/** @type {"th" | "td"} */ tag, /** @type {string} */ line) => {
    const cells = line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
    return element("tr", {}, ...cells.map((cell) => element(tag, {}, ...inline(cell.trim()))));
  };
  return element("table", {}, row("th", heading), ...body.map((line) => row("td", line)));
}

/**
 * @param {string} text
 * @returns {(Node | string)[]}
 */
function inline(text) {
  const nodes = [];
  let from = 0;
  for (const match of text.matchAll(INLINE)) {
    nodes.push(text.slice(from, match.index), span(match));
    from = match.index + match[0].length;
  }
  return [...nodes, text.slice(from)];
}

/**
 * @param {RegExpExecArray} match
 * @returns {Node | string}
 */
function span([whole, , code, strong, starred, underscored, struck, label, href, escaped]) {
  if (code) return element("code", {}, code);
  if (strong) return element("strong", {}, ...inline(strong));
  if (starred ?? underscored) return element("em", {}, ...inline(starred ?? underscored));
  if (struck) return element("s", {}, struck);
  if (!/^https?:\/\//i.test(href ?? "")) return escaped ?? whole;
  return element("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label || href);
}
