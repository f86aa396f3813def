import { html, percent, shortened, tint } from "./dom.js";
import { choice } from "./fields.js";
import { card, code, empty, heatTable, note, problem } from "./parts.js";

const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const controlOf = (submit, others) => (name, label, options, value) =>
  choice({ name, label, options }, value, (event) => submit({ ...others, [name]: event.target.value }));

async function usesCard(state, sentences, transformer, { ask, submit }) {
  if (!state.word) return note("Name a word to follow it through these sentences.");
  const { uses, cosines, without } = await ask("uses", { word: state.word, sentences, transformer: transformer?.name, layer: state.layer });
  const picked = ({ name, number, chance, neighbours, weight }) => note(`${weight == null ? "Sense" : "Atom"} ${number} of ${name}, ${percent(chance)}: ${neighbours.join(", ")}`);
  const use = ({ parts, senses }) => html("li", {}, parts.map(([text, mark]) => (mark ? html("mark", {}, text) : text)), senses.map(picked));
  const list = [html("ol", { class: "uses" }, uses.map(use)), without.length > 0 && note(`It is not in ${without.map((number) => `“${shortened(sentences[number - 1], 30)}”`).join(", ")}.`)];
  if (!cosines) return card(`Uses of ${state.word}`, list);
  const numbers = upTo(uses.length).map(String);
  const controls = html("div", { class: "controls" }, controlOf(submit)("layer", "Layer", upTo(transformer.layers, 0), state.layer ?? transformer.layer));
  return html(
    "div",
    { class: "columns" },
    card(`Uses of ${state.word}`, list),
    card("How alike they are", note(`Cosines between its vectors in ${transformer.name}.`), controls, heatTable(numbers, numbers, cosines, Math.min(0.9, ...cosines.flat()) - 0.05, 1, "Cosines")),
  );
}

async function attentionCard(state, sentences, transformer, { ask, submit }) {
  const control = controlOf(submit);
  const line = sentences[state.line - 1] ? state.line : 1;
  const layer = state.attending ?? 1;
  const controls = html(
    "div",
    { class: "controls" },
    control("line", "Sentence", sentences.map((text, i) => [i + 1, shortened(text, 28)]), line),
    control("attending", "Layer", upTo(transformer.layers), layer),
    control("head", "Head", [["", "Mean of all"], ...upTo(transformer.heads)], state.head ?? ""),
  );
  const grid = await ask("attention", { sentence: sentences[line - 1], transformer: transformer.name, layer, head: state.head }).then(
    ({ words, sources, weights }) => heatTable(words, sources, weights, 0, Math.max(...weights.flat()), "Attention"),
    problem,
  );
  return card("Attention", note(`How much each word on the left takes from each word above, in ${transformer.name}. A row adds up to 1.`), controls, grid);
}

async function entityCards(sentences, { ask }) {
  const { taggers } = await ask("entities", { sentences });
  return taggers.map(({ name, types, sentences: labelled }) => {
    const run = ([text, type]) => (type ? html("mark", { style: tint(types.indexOf(type)) }, text, html("small", {}, type)) : text);
    const hasAny = labelled.some((parts) => parts.length > 1);
    return card("Entities", note(hasAny ? `Found by ${name}.` : `${name} found none.`), labelled.map((parts) => html("p", {}, parts.map(run))));
  });
}

export default {
  title: "Sentences",
  intro: "A word’s meaning depends on its sentence. Follow one word through several, and see what each word attends to.",
  fields: [
    { name: "text", label: "Sentences, one on each line", lines: 4, required: true, placeholder: "We fished from the bank of the river.\nThe bank raised its rates." },
    { name: "word", label: "Word to follow", words: "one", placeholder: "bank" },
  ],

  async render(state, page) {
    const { transformers, senses, taggers } = page.registry;
    const lacking = [
      !transformers.length && note("For vectors in context and attention, start the explorer with ", code("--contextual distilbert-base-uncased"), ", or a Transformer of your own."),
      !taggers.length && note("For entities, start it with a file from ", code("wordvane tag train"), "."),
    ];
    if (!transformers.length && !senses.length && !taggers.length) return empty(lacking);
    const sentences = (state.text ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
    if (!sentences.length) return empty(html("p", { class: "soft" }, "Type some sentences, and press Show or Ctrl+Enter."), lacking);
    const transformer = transformers.find(({ name }) => name === state.transformer) ?? transformers[0];
    const cards = await Promise.all([
      (transformer || senses.length > 0) && usesCard(state, sentences, transformer, page).catch(problem),
      transformer && attentionCard(state, sentences, transformer, page),
      taggers.length > 0 && entityCards(sentences, page),
    ]);
    const names = transformers.map(({ name }) => name);
    const picker = controlOf(page.submit, { layer: "", attending: "", head: "" });
    return [names.length > 1 && html("div", { class: "controls" }, picker("transformer", "Transformer", names, transformer.name)), cards, lacking];
  },
};
