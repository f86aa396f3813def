// The state lives in the address, as #/view?field=value, so Back and bookmarks work and no typed text is sent in it.

export function readAddress() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view, state: Object.fromEntries(new URLSearchParams(query)) };
}

// An address in the same model.
export function addressOf(view, state = {}) {
  const fields = Object.entries({ model: readAddress().state.model, ...state }).filter(([, value]) => value);
  return `#/${view}${fields.length ? "?" : ""}${new URLSearchParams(fields)}`;
}

export function changed(changes) {
  const { view, state } = readAddress();
  return addressOf(view || "search", { ...state, ...changes });
}

export function go(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

// For what moves often, such as a map's zoom: it is kept, but is no step of the history.
export const remember = (changes) => history.replaceState(null, "", changed(changes));
