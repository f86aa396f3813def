// Building the page. Strings only ever become text nodes and attribute values, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => [children].flat(Infinity).filter((child) => child != null && child !== false);
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const whole = (number) => number.toLocaleString("en");
export const fixed = (number, digits = 3) => number.toFixed(digits).replace(/^-(?=0\.0*$)/, "").replace("-", "−");
export const percent = (share) => `${fixed(100 * share, 0)}%`;
export const tint = (number) => ({ "--tint": `var(--c${number % 8})` });
export const shortened = (word, most = 24) => ([...word].length > most ? `${[...word].slice(0, most - 1).join("")}…` : word);
