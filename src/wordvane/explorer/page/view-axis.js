import { fixed, html, tint } from "./dom.js";
import { card, composedNote, empty, listed, note, table, wordLink } from "./parts.js";

export default {
  title: "Axis",
  intro: "Define a direction by two poles, and see where words lie along it. Put commas between words.",
  fields: [
    { name: "left", label: "Left pole", words: "list", required: true, placeholder: "small, tiny" },
    { name: "right", label: "Right pole", words: "list", required: true, placeholder: "large, huge" },
    { name: "words", label: "Words to place", words: "list", placeholder: "The most extreme" },
  ],

  async render(state, { model, ask }) {
    const [left, right, words] = [state.left, state.right, state.words].map((text) => listed(text));
    if (!left.length || !right.length) return empty(html("p", { class: "soft" }, "Give each pole a word or, for a steadier axis, several."));
    const { places, unknown, composed } = await ask("axis", { model: model.name, left, right, words });
    const reach = Math.max(...places.map(({ position }) => Math.abs(position))) || 1;
    const rows = places.map(({ word, position, percentile }) => {
      const style = { ...tint(+(position > 0)), [position > 0 ? "left" : "right"]: "50%", width: `${(48 * Math.abs(position)) / reach}%` };
      return [wordLink(word), html("td", { class: "track" }, html("div", { style })), fixed(position, 2), fixed(percentile, 0)];
    });
    const poles = html("div", { class: "poles" }, html("span", {}, `← ${left.join(", ")}`), html("span", {}, `${right.join(", ")} →`));
    return card(
      null,
      unknown.length > 0 && note(`Not in the vocabulary, and left out: ${unknown.join(", ")}.`),
      composedNote(composed),
      table(["Word", poles, "Cosine", "Percentile"], rows, 2),
      note("The cosine is with the axis. ", html("span", { class: "wide-only" }, "The percentile is the share of common words that lie further left.")),
    );
  },
};
