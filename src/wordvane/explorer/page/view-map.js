import { addressOf, go, remember } from "./address.js";
import { whole } from "./dom.js";
import { card, legend, note, planeNote } from "./parts.js";
import { Scatter } from "./scatter.js";

export default {
  title: "Map",
  intro: "Drag to pan and scroll to zoom; more labels appear as there is room. A click opens a word.",
  fields: [
    { name: "around", label: "Around", words: "one", placeholder: "The commonest words" },
    { name: "find", label: "Find on the map", words: "one" },
    { name: "size", label: "Words", options: [100, 300, 1000, 2000, 5000, 10000], usual: 1000 },
    { name: "method", label: "Method", options: [["pca", "PCA"], ["tsne", "t-SNE"]], usual: "pca" },
  ],

  async render({ around, find, size = 1000, method = "pca", at }, { model, ask, tell, signal }) {
    const question = { model: model.name, around, find, size, method };
    let found;
    while ("waited" in (found = await ask("map", question))) {
      tell(`t-SNE has been running for ${Math.round(found.waited)} s. The other views answer meanwhile, and Back returns here.`);
    }
    const sought = found.sought ?? -1;
    let settling;
    const scatter = new Scatter({
      ...found,
      chosen: sought >= 0 ? sought : around ? 0 : -1,
      at: at ? at.split(",").map(Number) : sought >= 0 ? [...found.points[sought], Math.max(1, Math.sqrt(found.words.length / 150))] : null,
      describe: (i) => found.words[i] + (found.counts[i] ? ` · used ${whole(found.counts[i])} times` : ""),
      open: (word) => go(addressOf("search", { word })),
      moved(place) {
        clearTimeout(settling);
        settling = setTimeout(() => signal.aborted || remember({ at: place.map((number) => +number.toPrecision(5)).join() }), 250);
      },
      isTall: true,
      signal,
    });
    return card(
      null,
      find && sought < 0 ? note(`“${find}” is not among these ${whole(found.words.length)} words. Map more, or map around it.`) : null,
      scatter.element,
      legend(found.names.map((names) => names.join(", "))),
      note(planeNote(found), " Colours are clusters in all ", whole(model.dim), " dimensions."),
    );
  },
};
