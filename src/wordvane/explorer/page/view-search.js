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
    const result = await ask("neighbours", { model: model.name, word, k: k ?? 16 });
    const describe = (i) => (i ? `${result.neighbours[i - 1].word} · cosine ${fixed(result.neighbours[i - 1].score)}` : result.word);
    const open = (near) => go(addressOf("search", { word: near, k }));
    const wider = html("a", { href: addressOf("map", { around: result.word, size: 300 }) }, "Map more of its neighbours.");
    return html(
      "div",
      { class: "split" },
      card(result.word, note(wordFacts(result, model)), hitTable(result.neighbours, (near) => wordLink(near, "search", { k }))),
      result.map && card("Its neighbourhood", note(planeNote(result.map), " ", wider), new Scatter({ ...result.map, chosen: 0, describe, open, signal }).element),
    );
  },
};
