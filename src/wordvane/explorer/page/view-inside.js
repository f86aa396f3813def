import { fixed, html, percent } from "./dom.js";
import { bar, card, chips, code, empty, invitation, note, wordFacts, wordLink } from "./parts.js";

function ngramCard(result, model) {
  const most = Math.max(1e-9, ...result.ngrams.map(({ share }) => share));
  const part = ({ ngram, share, has_row }) =>
    html("div", {}, html("p", {}, html("span", {}, ngram), html("span", { class: "note" }, has_row ? `${fixed(100 * share, 1)}%` : "unseen")), bar(share / most));
  return card(
    `The n-grams of ${result.word}`,
    note(wordFacts(result, model), " Each bar is that n-gram’s share of the vector", result.rank ? "; the word’s own row has the rest." : "."),
    html("div", { class: "ngrams" }, result.ngrams.map(part)),
  );
}

// The word stands in brackets.
function example(text, word) {
  const at = text.indexOf(`[${word}]`);
  return at < 0 ? note(text) : note("…", text.slice(0, at), html("mark", {}, word), text.slice(at + word.length + 2), "…");
}

function senseCard({ name, senses, error }, word) {
  if (error) return card(name, note(error));
  const areAtoms = "weight" in senses[0];
  const row = ({ number, share, weight, neighbours, examples = [], word: spelt }) =>
    html(
      "div",
      { class: "sense" },
      html("div", {}, html("strong", {}, areAtoms ? fixed(weight, 2) : percent(share)), " ", html("span", { class: "note" }, areAtoms ? `atom ${number}` : `sense ${number}`), bar(share ?? weight)),
      html("div", {}, chips(neighbours.map((near) => wordLink(near, "inside"))), examples.map((text) => example(text, spelt))),
    );
  const meaning = areAtoms ? "The vector is near the weighted sum of these atoms, each named by its nearest words." : "Each sense’s share of the uses, and its neighbours.";
  const lacksExamples = !areAtoms && senses.every(({ examples }) => !examples.length);
  const advice = lacksExamples && note("For examples, start the explorer with ", code("--corpus FILE"), " and a text that uses the word.");
  return card(`The ${areAtoms ? "atoms" : "senses"} of ${word}`, note(`${meaning} From ${name}.`), senses.map(row), advice);
}

export default {
  title: "Inside a word",
  tab: "Inside",
  intro: "What a vector is made of: the n-grams of its spelling, and the meanings that it blends.",
  fields: [{ name: "word", label: "Word", words: "one", required: true }],

  async render({ word }, { model, ask }) {
    if (!word) return invitation("Type a word, or start from one of these.", model, "inside");
    const result = await ask("inside", { model: model.name, word });
    const lacking = [
      !result.ngrams && note("This model has no n-grams. One from ", code("wordvane train --method fasttext"), " does."),
      !result.lists.length && note("For meanings, start the explorer with a file from ", code("wordvane senses train"), " or ", code("wordvane senses atoms"), "."),
    ];
    const cards = [result.lists.map((list) => senseCard(list, result.word)), result.ngrams && ngramCard(result, model)];
    return result.ngrams || result.lists.length ? [cards, lacking] : empty(lacking);
  },
};
