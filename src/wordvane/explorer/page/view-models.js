import { fixed, html, svg, tint } from "./dom.js";
import { card, hitTable, invitation, legend, note, wordLink } from "./parts.js";

function lossChart(curves) {
  if (!curves.length) return note("It keeps no losses.");
  const width = 340;
  const height = 170;
  const left = 44; // the margins for the axes' labels
  const bottom = 22;
  const range = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const [first, last] = range(curves.flatMap((curve) => curve.epochs));
  const [low, high] = range(curves.flatMap((curve) => curve.losses));
  const x = (epoch) => left + 4 + ((epoch - first) / (last - first || 1)) * (width - left - 12);
  const y = (loss) => 8 + ((high - loss) / (high - low || 1)) * (height - bottom - 14);
  const level = (loss) => [svg("line", { x1: left, x2: width, y1: y(loss), y2: y(loss) }), svg("text", { x: left - 6, y: y(loss) + 4, "text-anchor": "end" }, fixed(loss, high < 10 ? 3 : 1))];
  const epoch = (value, anchor) => svg("text", { x: x(value), y: height - 4, "text-anchor": anchor }, `epoch ${+value.toFixed(2)}`);
  const line = (curve, i) => {
    const points = curve.epochs.map((at, n) => [x(at), y(curve.losses[n])]);
    const [cx, cy] = points.at(-1);
    return svg("g", { style: tint(i) }, svg("polyline", { class: "stroke", points: points.join(" ") }), svg("circle", { class: "fill", cx, cy, r: 3 }));
  };
  const ticks = svg("g", { class: "ticks" }, [low, (low + high) / 2, high].map(level), epoch(first, "start"), last > first && epoch(last, "end"));
  const description = `The loss goes from ${fixed(curves[0].losses[0])} to ${fixed(curves[0].losses.at(-1))}`;
  return [note("Loss"), svg("svg", { class: "curve", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description }, ticks, curves.map(line)), curves.length > 1 && legend(curves.map(({ name }) => name))];
}

function trainingCard({ name, summary, curves }) {
  const rows = summary.filter(([key]) => !["Loss by epoch", "Singular values"].includes(key));
  const table = html("table", { class: "facts" }, html("tbody", {}, rows.map(([key, value]) => html("tr", {}, html("th", { scope: "row" }, key), html("td", {}, value)))));
  return card(name, lossChart(curves), table);
}

export default {
  title: "Models side by side",
  tab: "Models",
  intro: "One word’s neighbours in each model, and how each was trained. Losses compare only within one method, and they can rise late in a run as the learning rate falls.",
  fields: [{ name: "word", label: "Word", words: "one" }],

  async render({ word }, { model, ask }) {
    const { models, transformers } = await ask("models", { word });
    const answering = models.filter(({ neighbours }) => neighbours);
    const isOwn = (near) => answering.length > 1 && answering.filter(({ neighbours }) => neighbours.some((hit) => hit.word === near)).length === 1;
    const link = (near) => html("span", { class: isOwn(near) && "only" }, wordLink(near, "models"));
    const column = ({ name, neighbours, error }) => card(name, error ? note(error) : hitTable(neighbours, link));
    return [
      word ? html("div", { class: "columns" }, models.map(column)) : invitation("Type a word to compare its neighbours.", model, "models"),
      answering.length > 1 && note("• marks a neighbour that only one model lists."),
      models.length === 1 && note("Name several models when you start the explorer, to see them side by side."),
      html("div", { class: "columns" }, [...models, ...transformers].map(trainingCard)),
    ];
  },
};
