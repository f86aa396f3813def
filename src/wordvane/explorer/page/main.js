// Shows the view that the address names.

import { addressOf, changed, go, readAddress } from "./address.js";
import { html, present } from "./dom.js";
import { field, setValue } from "./fields.js";
import { problem } from "./parts.js";
import { ask } from "./server.js";
import analogies from "./view-analogies.js";
import axis from "./view-axis.js";
import inside from "./view-inside.js";
import map from "./view-map.js";
import models from "./view-models.js";
import search from "./view-search.js";
import sentences from "./view-sentences.js";

// A view has a title, an intro, fields, and render(state, page), which gives its result's elements.
const VIEWS = { search, map, analogies, axis, inside, sentences, models };
const form = document.querySelector("form");
const result = document.querySelector("#result");
const status = document.querySelector("#status");
const picker = document.querySelector("#model");
const lastStates = {}; // each view's, for its tab to return to
let registry; // what the server has open
let shownView;
let showing; // aborts the result that is being made, when another is asked for

function showFrame(name, state) {
  const view = VIEWS[name];
  if (view !== shownView) {
    shownView = view;
    document.querySelector("h1").textContent = view.title;
    document.querySelector("#intro").textContent = view.intro;
    form.replaceChildren(...view.fields.map((one) => field(one, () => picker.value)), html("button", { type: "submit" }, "Show"));
    result.replaceChildren();
  }
  for (const { name, usual } of view.fields) setValue(form.elements[name], state[name] ?? usual);
  setValue(picker, state.model ?? registry.models[0].name);
  lastStates[name] = state;
  // The word goes along to the other views that take one.
  for (const link of document.querySelectorAll("nav a")) {
    const takesWord = VIEWS[link.dataset.view].fields.some((one) => one.name === "word");
    const word = takesWord && state.word && link.dataset.view !== "sentences" ? { word: state.word } : {};
    link.href = addressOf(link.dataset.view, { ...lastStates[link.dataset.view], ...word, model: state.model });
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  document.title = [state.word, view.title, "wordvane"].filter(Boolean).join(" · ");
}

async function show() {
  showing?.abort();
  showing = new AbortController();
  const { signal } = showing;
  const tell = (text) => signal.aborted || (status.textContent = text);
  const slow = setTimeout(() => tell(status.textContent || "Working…"), 200);
  const focused = result.contains(document.activeElement) ? document.activeElement.id : null;
  let children;
  tell("");
  result.ariaBusy = true;
  try {
    registry ??= await openRegistry();
    const { view, state } = readAddress();
    const name = Object.hasOwn(VIEWS, view) ? view : "search";
    showFrame(name, state);
    const model = registry.models.find((one) => one.name === picker.value) ?? { ...registry.models[0], name: picker.value };
    children = await VIEWS[name].render(state, { registry, model, signal, tell, submit, ask: (question, fields) => ask(question, fields, signal) });
  } catch (error) {
    if (!signal.aborted) children = problem(error);
  } finally {
    clearTimeout(slow);
  }
  if (signal.aborted) return;
  result.replaceChildren(...present(children));
  tell("");
  result.ariaBusy = false;
  // What had the keyboard's focus is gone, and the next Tab must not start from the top.
  if (focused != null) (document.getElementById(focused) ?? result).focus({ preventScroll: true });
}

// Whatever changes, what has been typed goes along.
function submit(changes) {
  const typed = ({ name, usual }) => [name, form.elements[name].value === String(usual) ? "" : form.elements[name].value.trim()];
  go(changed({ ...Object.fromEntries(shownView.fields.map(typed)), at: "", ...changes }));
}

async function openRegistry() {
  const answer = await ask("registry", {});
  picker.replaceChildren(...answer.models.map(({ name }) => html("option", { value: name }, name)));
  return answer;
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.addEventListener("change", () => dispatchEvent(new Event("themechange")));
setTheme(localStorage.getItem("wordvane-theme") ?? "");
document.querySelector("#theme").addEventListener("click", () => {
  const usual = darkness.matches ? "dark" : "light";
  const wanted = (document.documentElement.dataset.theme || usual) === "dark" ? "light" : "dark";
  setTheme(wanted === usual ? "" : wanted);
  localStorage.setItem("wordvane-theme", document.documentElement.dataset.theme);
});

result.tabIndex = -1;
document.querySelector("nav").append(...Object.entries(VIEWS).map(([name, view]) => html("a", { "data-view": name, href: `#/${name}` }, view.tab ?? view.title)));
picker.addEventListener("change", () => submit({ model: picker.value }));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  form.querySelector("input, textarea")?.select();
  form.querySelector("input, textarea")?.focus();
});
addEventListener("hashchange", show);
show();
