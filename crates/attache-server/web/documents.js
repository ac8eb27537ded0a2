// A document in a few words, for its card and for the conversation.

/** @import { DocumentPart } from "./api.js" */

/**
 * Such as `PDF · pages 1-12 of 300 · 2 pictures`.
 * @param {DocumentPart} part
 * @param {number} pictures
 * @returns {string}
 */
export function documentFacts({ kind, view }, pictures) {
  const isWord = ["notebook", "mail", "text"].includes(kind);
  const facts = [isWord ? kind[0].toUpperCase() + kind.slice(1) : kind.toUpperCase(), view.extent];
  if (pictures > 0) facts.push(pictures === 1 ? "1 picture" : `${pictures} pictures`);
  return facts.join(" · ");
}
