// A map of words on a canvas, with pan, zoom and hover.

import { html, shortened } from "./dom.js";
import { fitLabels, LINE } from "./labels.js";

const MARGIN = 36; // pixels around the words
const FEW = 120; // up to so many words are drawn larger, and their labels avoid the points
const MAX_ZOOM = 200;

export class Scatter {
  // `chosen` is a word's index to stress; `at` is [x, y, zoom] to start from; `isTall` lets the wheel and touch move it.
  constructor({ words, points, groups, describe, open, chosen = -1, at, moved, isTall, signal }) {
    Object.assign(this, { words, points, groups, describe, open, chosen, moved, hovered: -1, labels: [] });
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]).sort((a, b) => a - b));
    this.middle = [(xs[0] + xs.at(-1)) / 2, (ys[0] + ys.at(-1)) / 2];
    this.extent = [xs.at(-1) - xs[0] || 1, ys.at(-1) - ys[0] || 1];
    [this.x, this.y, this.zoom] = at?.length === 3 && at.every(Number.isFinite) && at[2] > 0 ? at : [...this.middle, 1];
    this.names = words.map((word) => shortened(word));
    const help = `A map of ${words.length} words. Arrow keys pan, plus and minus zoom, 0 resets, N and P step through the words, and Enter opens one.`;
    this.canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": help });
    this.canvas.scatter = this;
    this.tip = html("div", { class: "tip", role: "status", hidden: true });
    const button = (sign, name, act) => html("button", { type: "button", class: "quiet", "aria-label": name, title: name, onclick: act }, sign);
    const buttons = [button("+", "Zoom in", () => this.zoomBy(1.6)), button("−", "Zoom out", () => this.zoomBy(1 / 1.6)), button("⌂", "Show all", () => this.reset())];
    this.element = html("div", { class: isTall ? "map tall" : "map" }, this.canvas, html("div", { class: "zoom" }, buttons), this.tip);
    this.listen(isTall);
    const observer = new ResizeObserver(() => this.measure());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    addEventListener("themechange", () => this.measure(), { signal });
  }

  measure() {
    const { canvas } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    if (!this.width) return;
    [canvas.width, canvas.height] = [Math.round(this.width * devicePixelRatio), Math.round(this.height * devicePixelRatio)];
    this.pen = canvas.getContext("2d", { alpha: false });
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    const colour = (name) => ((canvas.style.color = `var(--${name})`), getComputedStyle(canvas).color);
    this.colours = { ink: colour("ink"), card: colour("card"), warm: colour("warm"), groups: [...Array(8).keys()].map((i) => colour(`c${i}`)) };
    this.font = `${this.words.length <= FEW ? 13 : 12}px ${getComputedStyle(canvas).fontFamily}`;
    this.widths ??= this.names.map((name, i) => ((this.pen.font = i === this.chosen ? `bold ${this.font}` : this.font), this.pen.measureText(name).width));
    this.fit = Math.min((this.width - 2 * MARGIN) / this.extent[0], (this.height - MARGIN) / this.extent[1]);
    this.laidOutAt = null;
    this.draw();
  }

  // Pixels are measured from the map's middle, so panning moves the labels and need not choose them again.
  layOut() {
    const scale = this.fit * this.zoom;
    this.spots = this.points.map(([x, y]) => [(x - this.middle[0]) * scale, (this.middle[1] - y) * scale]);
    const order = [...this.words.keys()].sort((a, b) => (b === this.chosen) - (a === this.chosen));
    const [right, bottom] = [this.width, this.height].map((size) => (size / 2) * Math.max(1, this.zoom));
    this.labels = fitLabels(this.spots, this.widths, order, [-right, -bottom, right, bottom], this.words.length <= FEW);
    this.laidOutAt = this.zoom;
  }

  get shift() {
    const scale = this.fit * this.zoom;
    return [this.width / 2 - (this.x - this.middle[0]) * scale, this.height / 2 + (this.y - this.middle[1]) * scale];
  }

  draw() {
    if (this.laidOutAt !== this.zoom) this.layOut();
    const { pen, colours, width, height } = this;
    const [dx, dy] = this.shift;
    const isSeen = (x, y, reach) => x + dx > -reach && x + dx < width + 5 && y + dy > -LINE && y + dy < height + 5;
    const seen = [...this.spots.keys()].filter((i) => isSeen(...this.spots[i], 5));
    const radius = seen.length > 1500 ? 1.5 : seen.length > FEW ? 2.4 : 3.4;
    const disc = (i, size) => (pen.beginPath(), pen.arc(this.spots[i][0] + dx, this.spots[i][1] + dy, size, 0, 7), pen.fill());
    pen.fillStyle = colours.card;
    pen.fillRect(0, 0, width, height);
    pen.globalAlpha = seen.length > FEW ? 0.55 : 1;
    colours.groups.forEach((colour, group) => {
      pen.fillStyle = colour;
      for (const i of seen) {
        if ((this.groups?.[i] ?? 0) !== group) continue;
        if (radius < 2) pen.fillRect(this.spots[i][0] + dx - radius, this.spots[i][1] + dy - radius, 2 * radius, 2 * radius);
        else disc(i, radius);
      }
    });
    Object.assign(pen, { globalAlpha: 1, textBaseline: "middle", font: this.font });
    for (const { index, x, y, width: reach } of this.labels) {
      if (!isSeen(x, y, reach)) continue;
      if (index === this.chosen) pen.font = `bold ${this.font}`;
      if (seen.length > FEW) {
        Object.assign(pen, { fillStyle: colours.card, globalAlpha: 0.7 });
        pen.fillRect(x + dx, y + dy + 2, reach, LINE - 3);
        Object.assign(pen, { fillStyle: colours.groups[this.groups?.[index] ?? 0], globalAlpha: 1 });
        disc(index, 2.6);
      }
      pen.fillStyle = index === this.chosen ? colours.warm : colours.ink;
      pen.fillText(this.names[index], x + dx, y + dy + LINE / 2 + 1);
      if (index === this.chosen) pen.font = this.font;
    }
    for (const [i, colour] of [[this.chosen, colours.warm], [this.hovered, colours.ink]]) {
      pen.fillStyle = colour;
      if (i >= 0) disc(i, 4.5);
    }
    this.showTip(dx, dy);
  }

  showTip(dx, dy) {
    this.tip.hidden = this.hovered < 0;
    if (this.hovered < 0) return;
    const [x, y] = this.spots[this.hovered];
    if (this.tip.textContent !== this.describe(this.hovered)) this.tip.textContent = this.describe(this.hovered);
    this.tip.style.left = "0";
    this.tip.style.left = `${Math.max(0, Math.min(this.width - this.tip.offsetWidth - 1, x + dx - this.tip.offsetWidth / 2))}px`;
    this.tip.style.top = `${y + dy - this.tip.offsetHeight - 10}px`;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => ((this.frame = 0), this.draw()));
  }

  update() {
    this.redraw();
    this.moved?.([this.x, this.y, this.zoom]);
  }

  panBy(right, down) {
    this.x -= right / (this.fit * this.zoom);
    this.y += down / (this.fit * this.zoom);
    this.update();
  }

  // The place under (x, y) stays there.
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    this.panBy(this.width / 2 - x, this.height / 2 - y);
    this.zoom = Math.min(MAX_ZOOM, Math.max(0.5, this.zoom * factor));
    this.panBy(x - this.width / 2, y - this.height / 2);
  }

  reset() {
    [this.x, this.y, this.zoom] = [...this.middle, 1];
    this.update();
  }

  // The word whose label is there, or else the nearest point within reach.
  wordAt(pointerX, pointerY) {
    const [x, y] = [pointerX - this.shift[0], pointerY - this.shift[1]];
    const label = this.labels.find((box) => x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + LINE);
    const distances = this.spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y));
    const shortest = distances.reduce((a, b) => Math.min(a, b));
    if (label && shortest > 2) return label.index;
    return shortest < 12 ? distances.indexOf(shortest) : -1;
  }

  hover(index) {
    if (index === this.hovered) return;
    this.hovered = index;
    this.canvas.style.cursor = index < 0 ? "" : "pointer";
    this.redraw();
  }

  step(by) {
    this.hover((Math.max(this.hovered, by < 0 ? 0 : -1) + by + this.words.length) % this.words.length);
    if (this.zoom > 1) [this.x, this.y] = this.points[this.hovered];
    this.update();
  }

  listen(takesWheel) {
    const { canvas } = this;
    const pointers = new Map();
    let travelled = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      travelled = pointers.size > 1 ? Infinity : 0;
    };
    canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
      if (!pointers.has(pointerId)) return this.hover(this.wordAt(x, y));
      const before = pointers.get(pointerId);
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1]; // a second finger
      pointers.set(pointerId, [x, y]);
      travelled += Math.hypot(x - before[0], y - before[1]);
      const span = ([a, b]) => Math.hypot(a - other[0], b - other[1]) || 1;
      if (other) this.zoomBy(span([x, y]) / span(before), ...other);
      else this.panBy(x - before[0], y - before[1]);
    };
    canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
    canvas.onpointerleave = canvas.onblur = () => this.hover(-1);
    canvas.onclick = ({ offsetX, offsetY }) => {
      const index = travelled < 5 ? this.wordAt(offsetX, offsetY) : -1;
      if (index >= 0) this.open(this.words[index]);
    };
    const wheel = (event) => {
      if (!takesWheel && !event.ctrlKey) return; // a small map lets the page scroll
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
    };
    canvas.addEventListener("wheel", wheel, { passive: false });
    const keys = {
      arrowleft: () => this.panBy(60, 0),
      arrowright: () => this.panBy(-60, 0),
      arrowup: () => this.panBy(0, 60),
      arrowdown: () => this.panBy(0, -60),
      "+": () => this.zoomBy(1.3),
      "=": () => this.zoomBy(1.3),
      "-": () => this.zoomBy(1 / 1.3),
      0: () => this.reset(),
      n: () => this.step(1),
      p: () => this.step(-1),
      enter: () => this.hovered >= 0 && this.open(this.words[this.hovered]),
    };
    canvas.onkeydown = (event) => {
      const act = !event.ctrlKey && !event.metaKey && !event.altKey && keys[event.key.toLowerCase()];
      if (!act) return;
      event.preventDefault();
      act();
    };
  }
}
