import { addressOf, go } from "./address.js";
import { fixed, html } from "./dom.js";
import { card, hitTable, invitation, note, planeNote, wordFacts, wordLink } from "./parts.js";
import { Scatter } from "./scatter.js";

export default {
  title: "Search",
  intro: "Words that are used alike have vectors that point alike. The cosine says how much: 1 is the same direction.",
  fields: [
    { name: "word", label: "Word", words: "one", required: true, placeholder: "Press / to type" },
    { name: "k", label: "Neighbours", options: [10, 16, 50, 100], usual: 16 },
  ],

  async render({ word, k }, { model, ask, signal }) {
    if (!word) return invitation("Type a word, or start from one of these.", model, "search");
    const found = await ask("neighbours", { model: model.name, word, k: k ?? 16 });
    const describe = (i) => (i ? `${found.neighbours[i - 1].word} · cosine ${fixed(found.neighbours[i - 1].score)}` : found.word);
    const open = (near) => go(addressOf("search", { word: near, k }));
    const wider = html("a", { href: addressOf("map", { around: found.word, size: 300 }) }, "Map more of its neighbours.");
    return html(
      "div",
      { class: "split" },
      card(found.word, note(wordFacts(found, model)), hitTable(found.neighbours, (near) => wordLink(near, "search", { k }))),
      found.map && card("Its neighbourhood", note(planeNote(found.map), " ", wider), new Scatter({ ...found.map, chosen: 0, describe, open, signal }).element),
    );
  },
};
