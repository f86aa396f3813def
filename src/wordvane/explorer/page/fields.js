// A form's fields. One with `words` completes a word as it is typed; the last word, if it is a "list".

import { html, whole } from "./dom.js";
import { ask } from "./server.js";

function complete(input, isList, modelName) {
  const list = html("ul", { role: "listbox", id: `${input.id}-options`, "aria-label": "Words", hidden: true });
  let words = [];
  let active = -1;
  let asking;
  const typed = () => (isList ? input.value.match(/[^,，、;；]*$/)[0].trimStart() : input.value.trimStart());

  function show(completions) {
    words = completions.map(({ word }) => word);
    active = -1;
    const option = ({ word, count }, i) =>
      html(
        "li",
        { role: "option", id: `${list.id}-${i}`, onpointerdown: (event) => event.preventDefault(), onclick: () => choose(word) },
        html("span", {}, word),
        count != null && html("span", { class: "note" }, whole(count)),
      );
    list.replaceChildren(...completions.map(option));
    list.hidden = !completions.length;
    input.setAttribute("aria-expanded", !list.hidden);
    input.removeAttribute("aria-activedescendant");
  }

  function close() {
    asking?.abort();
    show([]);
  }

  function choose(word) {
    input.value = input.value.slice(0, input.value.length - typed().length) + word;
    close();
    const lacking = input.form.querySelector(":invalid");
    if (lacking) lacking.focus();
    else if (!isList) input.form.requestSubmit();
  }

  input.addEventListener("input", () => {
    asking?.abort();
    asking = new AbortController();
    if (!typed()) return show([]);
    // A completion that fails is only missing; the question itself will say what is wrong.
    ask("complete", { model: modelName(), start: typed() }, asking.signal).then((result) => show(result.words), () => {});
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // the keys belong to a Chinese input method
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && words.length) {
      event.preventDefault();
      active = active < 0 && step < 0 ? words.length - 1 : (active + step + words.length) % words.length;
      [...list.children].forEach((option, i) => option.setAttribute("aria-selected", i === active));
      input.setAttribute("aria-activedescendant", list.children[active].id);
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      choose(words[active]);
    } else if (event.key === "Enter" || event.key === "Escape") close();
  });
  input.addEventListener("blur", close);
  for (const entry of Object.entries({ role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id })) input.setAttribute(...entry);
  show([]);
  return list;
}

export function choice({ name, label, options }, value, onchange) {
  const entries = options.map((option) => (Array.isArray(option) ? option : [option, typeof option === "number" ? whole(option) : option]));
  const select = html("select", { id: `field-${name}`, name, onchange }, entries.map(([key, text]) => html("option", { value: key }, text)));
  setValue(select, value);
  return html("div", { class: "field" }, html("label", { for: select.id }, label), select);
}

// A value from an edited address joins the choices, so that the form shows what was asked.
export function setValue(element, value = "") {
  element.value = value;
  if (element.options && element.value !== String(value)) element.add(new Option(value, value, false, true));
}

export function field(described, modelName) {
  const { name, label, options, words, lines, placeholder, required, usual } = described;
  if (options) return choice(described, usual, (event) => event.target.form.checkValidity() && event.target.form.requestSubmit());
  const shared = { id: `field-${name}`, name, placeholder, required, dir: "auto", spellcheck: "false" };
  const submit = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form.requestSubmit();
  const input = lines
    ? html("textarea", { ...shared, rows: lines, onkeydown: submit })
    : html("input", { ...shared, autocomplete: "off", autocapitalize: "off" });
  return html("div", { class: lines ? "field wide" : "field" }, html("label", { for: input.id }, label), input, words && complete(input, words === "list", modelName));
}
