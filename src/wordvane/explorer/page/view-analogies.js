import { html, percent, shortened, svg, tint } from "./dom.js";
import { card, composedNote, empty, hitTable, note } from "./parts.js";

function arrow([x1, y1], [x2, y2], colour, gap) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  if (length < 24) return null;
  const head = `translate(${x2} ${y2}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI})`;
  return svg(
    "g",
    { style: tint(colour), transform: head, class: "arrow" },
    svg("line", { class: "stroke", x1: 9 - length, x2: -gap - 8 }),
    svg("path", { class: "fill", d: `M${-gap} 0 l-12 -5 v10 z` }),
  );
}

function picture({ words, points, aim }) {
  const [width, height, marginX, marginY] = innerWidth < 600 ? [340, 320, 50, 36] : [620, 400, 90, 44];
  const ranges = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...[...points, aim].map((point) => point[axis]))));
  const [spanX, spanY] = ranges.map(([low, high]) => high - low || 1);
  const scale = Math.min((width - 2 * marginX) / spanX, (height - 2 * marginY) / spanY);
  const middle = ranges.map(([low, high]) => (low + high) / 2);
  const at = ([x, y]) => [width / 2 + (x - middle[0]) * scale, height / 2 - (y - middle[1]) * scale];
  const spots = points.map(at);
  const target = at(aim);
  const taken = [];
  const name = ([x, y], i) => {
    // Away from the middle, and further if another name is there.
    const side = y < height / 2 ? -1 : 1;
    let top = y + 5 + side * 19;
    while (taken.some(([otherX, otherY]) => Math.abs(otherX - x) < 90 && Math.abs(otherY - top) < 18)) top -= side * 19;
    taken.push([x, top]);
    return svg("text", { class: "name", x, y: top, "text-anchor": "middle" }, shortened(words[i], 14));
  };
  // It bows, so that it never hides under an arrow.
  const bow = ([x1, y1], [x2, y2]) => `M${x1} ${y1} Q${(x1 + x2) / 2 + (y2 - y1) / 5} ${(y1 + y2) / 2 - (x2 - x1) / 5} ${x2} ${y2}`;
  const line = (from, to) => svg("path", { class: "stroke dashed", style: tint(7), d: bow(from, to) });
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `An arrow from ${words[0]} to ${words[1]}, and the same arrow from ${words[2]}` },
    spots[3] && line(target, spots[3]),
    arrow(spots[0], spots[1], 0, 8),
    arrow(spots[2], target, 1, 6),
    svg("circle", { class: "stroke", style: tint(1), cx: target[0], cy: target[1], r: 4 }),
    spots.map(([cx, cy], i) => svg("circle", { class: "fill", style: tint(i < 2 ? 0 : 1), cx, cy, r: 5 })),
    spots.map(name),
  );
}

export default {
  title: "Analogies",
  intro: "Take the arrow from one word to another, move it to a third word, and see which words lie near its tip.",
  fields: [
    { name: "a", label: "As", words: "one", required: true, placeholder: "man" },
    { name: "b", label: "is to", words: "one", required: true, placeholder: "king" },
    { name: "c", label: "so is this to what?", words: "one", required: true, placeholder: "woman" },
  ],

  async render({ a, b, c }, { model, ask }) {
    if (!a || !b || !c) return empty(html("p", { class: "soft" }, "Give three words, such as man, king and woman, or 中国, 北京 and 日本."));
    const result = await ask("analogy", { model: model.name, a, b, c });
    const [first, second, third] = result.words;
    return html(
      "div",
      { class: "split" },
      card(`${second} − ${first} + ${third}`, note("The three given words are never an answer."), composedNote(result.composed), hitTable(result.answers)),
      card("The arrows", note("The ring is where the moved arrow ends; the dashes lead on to the best answer."), picture(result), note(`Across runs the first arrow. The plane shows ${percent(result.explained[0] + result.explained[1])} of the four words’ variance.`)),
    );
  },
};
