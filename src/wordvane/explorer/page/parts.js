// What several views are made of.

import { addressOf, changed, go, readAddress } from "./address.js";
import { fixed, html, percent, tint, whole } from "./dom.js";
import { Refusal } from "./server.js";

export const card = (title, ...children) => html("section", { class: "card" }, title && html("h2", {}, title), children);
export const note = (...children) => html("p", { class: "note" }, children);
export const code = (text) => html("code", {}, text);
export const empty = (...children) => html("section", { class: "card empty" }, children);
export const wordLink = (word, view = "search", state = {}) => html("a", { href: addressOf(view, { ...state, word }), dir: "auto" }, word);
export const chips = (links) => html("div", { class: "chips" }, links);
export const legend = (names) => html("p", { class: "legend" }, names.map((name, i) => html("span", { style: tint(i) }, name)));
export const bar = (share) => html("div", { class: "bar" }, html("div", { style: { width: percent(Math.min(1, Math.max(0, share))) } }));

export function invitation(text, model, view) {
  return empty(html("p", { class: "soft" }, text), chips(model.samples.map((word) => wordLink(word, view))));
}

export function wordFacts({ rank, count }, model) {
  if (rank == null) return "Not in the vocabulary; its vector is made from its n-grams.";
  return `Word ${whole(rank)} of ${whole(model.words)}${count == null ? "" : `, used ${whole(count)} times`}.`;
}

export function planeNote({ explained }) {
  if (!explained) return "t-SNE keeps neighbours together. The distances between groups mean nothing.";
  const [across, up] = explained.map((share) => `${fixed(100 * share, 1)}%`);
  return `PCA: across explains ${across} of these words’ variance, and up ${up}.`;
}

export function table(headings, rows, numbersFrom) {
  const kind = (i) => (i >= numbersFrom ? "number" : null);
  const cell = (value, i) => (value instanceof HTMLTableCellElement ? value : html("td", { class: kind(i) }, value));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, headings.map((name, i) => html("th", { scope: "col", class: kind(i) }, name)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell)))),
  );
}

export function hitTable(hits, link = wordLink) {
  const hasCounts = hits.some((hit) => hit.count != null);
  const rows = hits.map(({ word, score, count }) => [
    link(word),
    html("td", { class: "gauge" }, bar(score)),
    fixed(score),
    ...(hasCounts ? [whole(count)] : []),
  ]);
  return table(["Word", html("span", { class: "unseen" }, "Bar"), "Cosine", ...(hasCounts ? ["Count"] : [])], rows, 2);
}

// Each cell is shaded by where its value lies between `low` and `high`.
export function heatTable(down, across, values, low, high, caption) {
  const isLong = across.some((name) => name.length > 3);
  const cell = (value, i, j) => {
    const heat = Math.max(0, (value - low) / (high - low || 1));
    const title = `${down[i]} → ${across[j]}: ${fixed(value)}`;
    return html("td", { class: heat > 0.62 && "hot", style: { "--heat": percent(heat) }, title }, fixed(value, 2));
  };
  const heading = (name) => html("th", { scope: "col" }, html("span", { class: isLong && "upright" }, name));
  const rows = values.map((row, i) => html("tr", {}, html("th", { scope: "row" }, down[i]), row.map((value, j) => cell(value, i, j))));
  const head = html("thead", {}, html("tr", {}, html("th"), across.map(heading)));
  const grid = html("table", { class: across.length > 24 ? "heat dense" : "heat" }, head, html("tbody", {}, rows));
  return html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": caption }, grid);
}

export const composedNote = (words) =>
  words.length > 0 && html("p", { class: "warning" }, `Not in the vocabulary, and made up from n-grams: ${words.map((word) => `“${word}”`).join(", ")}.`);

// The comma of 1,000 parts nothing.
export const listed = (text = "") => text.split(/[，、;；]|(?<!\d),|,(?!\d{3}(?!\d))/).map((word) => word.trim()).filter(Boolean);

// The address with an unknown word put right, in whichever fields have it.
function corrected(unknown, word) {
  const fields = Object.entries(readAddress().state).filter(([name]) => name !== "model");
  const put = (value) => (value === unknown ? word : listed(value).map((one) => (one === unknown ? word : one)).join(", "));
  const wrong = fields.filter(([, value]) => value === unknown || listed(value).includes(unknown));
  return changed(Object.fromEntries(wrong.map(([name, value]) => [name, put(value)])));
}

export function problem(error) {
  if (!(error instanceof Refusal)) throw error;
  const { unknown, suggestions, others, message } = error;
  const links = suggestions.map((word) => html("a", { href: corrected(unknown, word) }, word));
  const again = html("button", { type: "button", onclick: () => go(changed({})) }, "Try again");
  const explanation = links.length ? [html("p", {}, "Did you mean one of these?"), chips(links)] : html("p", {}, message);
  const models = others.map((model) => html("a", { href: changed({ model }) }, model));
  const elsewhere = models.length > 0 && [html("p", {}, "It is in another open model:"), chips(models)];
  const title = unknown == null ? "That did not work" : `The model does not know “${unknown}”`;
  return html("section", { class: "card error", role: "alert" }, html("h2", {}, title), explanation, elsewhere, unknown == null && again);
}
