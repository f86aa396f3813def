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
    let result;
    while ("waited" in (result = await ask("map", question))) {
      tell(`t-SNE has been running for ${Math.round(result.waited)} s. The other views answer meanwhile, and Back returns here.`);
    }
    const sought = result.sought ?? -1;
    let settling;
    const scatter = new Scatter({
      ...result,
      chosen: sought >= 0 ? sought : around ? 0 : -1,
      at: at ? at.split(",").map(Number) : sought >= 0 ? [...result.points[sought], Math.max(1, Math.sqrt(result.words.length / 150))] : null,
      describe: (i) => result.words[i] + (result.counts[i] ? ` · used ${whole(result.counts[i])} times` : ""),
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
      find && sought < 0 ? note(`“${find}” is not among these ${whole(result.words.length)} words. Map more, or map around it.`) : null,
      scatter.element,
      legend(result.names.map((names) => names.join(", "))),
      note(planeNote(result), " Colours are clusters in all ", whole(model.dim), " dimensions."),
    );
  },
};
