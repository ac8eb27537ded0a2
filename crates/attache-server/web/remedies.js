// Errors as the page shows them. The API's hint speaks of calls, so the words come from the remedies.

import { element } from "./dom.js";

/**
 * How a remedy is performed on this page, or nothing if it has no control for it.
 * @param {import("./api.js").Remedy} remedy
 * @returns {string | undefined}
 */
function word(remedy) {
  switch (remedy.kind) {
    case "advice":
      return remedy.text;
    case "convert":
      return "add it with Attach file, then press Convert";
    case "choose_range":
      return `attach a copy with only ${remedy.unit} ${remedy.first}-${remedy.last}, or if it is in the project mention it with :${remedy.first}-${remedy.last} after its name`;
    case "name_encoding":
      return "add it with Attach file, then choose its encoding";
    case "attach_directly":
      return "add it with Attach file";
    case "attach_again":
      return "add the same file with Attach file to restore it";
    case "choose_model":
      return `choose ${remedy.needs_vision ? "a model with image input" : "another model"} in the menu above`;
    case "retry":
      return "send it again";
    case "choose_session":
      return "choose a session from the list";
    case "detach":
    case "without_images":
    case "compact":
      return "go on in a new session";
    default:
      return undefined;
  }
}

/**
 * @param {{message: string, hint?: string, remedies?: import("./api.js").Remedy[]}} report
 * @returns {HTMLElement}
 */
export function problem({ message, hint = "", remedies = [] }) {
  const ways = new Set(remedies.flatMap((remedy) => word(remedy) ?? []));
  // An error that the first release stored has only its hint.
  const advice = remedies.length === 0 ? hint : [...ways].join(", or ");
  return element("p", { className: "problem" }, message, element("small", {}, advice));
}
