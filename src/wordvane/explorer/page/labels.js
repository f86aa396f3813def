// Choosing the labels that fit, the earlier words first.

export const LINE = 15; // a label's height
const CELL = 64; // the side of a square in the grid that finds overlapping labels
const GAP = 5; // between a point and its label
const SPACING = 3; // between two labels on one line

// `spots` are pixels. A label stays inside `frame` ([left, top, right, bottom]) if its point is inside.
// Gives { index, x, y, width }, with x and y at the top left.
export function fitLabels(spots, widths, order, frame, avoidsDots) {
  const cells = new Map();
  function* cellsOf({ x, y, width, height }) {
    for (let i = Math.floor((x - SPACING) / CELL); i * CELL < x + width + SPACING; i++)
      for (let j = Math.floor(y / CELL); j * CELL < y + height; j++) yield i * 1e6 + j;
  }
  const meets = (a, b) => a.x < b.x + b.width + SPACING && b.x < a.x + a.width + SPACING && a.y < b.y + b.height && b.y < a.y + a.height;
  const take = (box) => {
    for (const key of cellsOf(box)) cells.has(key) ? cells.get(key).push(box) : cells.set(key, [box]);
  };
  const isFree = (box) => {
    for (const key of cellsOf(box)) if (cells.get(key)?.some((other) => meets(box, other))) return false;
    return true;
  };
  const within = (x, y) => x >= frame[0] && y >= frame[1] && x <= frame[2] && y <= frame[3];
  const dot = ([x, y]) => ({ x: x - 1, y: y - 3, width: 2, height: 6 });

  const labels = [];
  if (avoidsDots) spots.map(dot).forEach(take);
  for (const index of order) {
    const [x, y] = spots[index];
    const width = widths[index];
    if (!avoidsDots && !isFree(dot(spots[index]))) continue; // its point lies under another's label
    const corners = [[x + GAP, y - LINE / 2], [x - GAP - width, y - LINE / 2]];
    if (avoidsDots) for (const top of [y - GAP - LINE, y + GAP]) corners.push([x - width / 2, top], [x, top], [x - width, top]);
    const label = corners
      .map(([left, top]) => ({ index, x: left, y: top, width, height: LINE }))
      .find((box) => (!within(x, y) || (within(box.x, box.y) && within(box.x + width, box.y + LINE))) && isFree(box));
    if (!label) continue;
    labels.push(label);
    take(label);
    if (!avoidsDots) take(dot(spots[index]));
  }
  return labels;
}
