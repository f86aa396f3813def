"""`wordvane explore`."""

import os
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated, Any

import typer

import wordvane
from wordvane._io.outputs import as_path
from wordvane.cli.shared import options
from wordvane.cli.shared.example_corpus import ExampleCorpus
from wordvane.cli.shared.output import note


def explore(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL...", help="Any models' files; and senses, atoms, taggers or Transformers."),
    ] = None,
    *,
    senses: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Senses or atoms; repeatable.")] = None,
    contextual: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="A Transformer's file, folder or name; repeatable.")
    ] = None,
    tagger: Annotated[list[str] | None, typer.Option(metavar="FILE", help="A tagger; repeatable.")] = None,
    port: Annotated[int | None, typer.Option(help="[default: 8642, or the next that is free]")] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="To listen on. The page asks for no password.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that the page is opened by; repeatable.")
    ] = None,
    browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page.")] = True,
    limit: options.Limit = None,
    text: ExampleCorpus,
) -> None:
    """Explore models in the browser."""
    from wordvane._io import storage
    from wordvane.explorer import serving
    from wordvane.explorer.registry import ModelRegistry

    kinds = {
        path: "transformer" if (as_path(path) / "tokenizer_config.json").is_file() else storage.kind_of(path)
        for path in models or ()
    }
    for kind, paths in (("senses", senses), ("transformer", contextual), ("tagger", tagger)):
        kinds |= dict.fromkeys(paths or (), kind)
    if not kinds:
        raise wordvane.SettingsError("Name a model to explore. wordvane demo -o demo.wv makes one.")
    if text.files() and "senses" not in kinds.values():
        raise wordvane.SettingsError("--corpus gives examples of senses. Name a file from wordvane senses train too.")
    with serving.listen(host, port) as listener:
        shelf = ModelRegistry()
        for name, path in options.short_names(list(kinds)).items():
            opened = _open(path, kinds[path], text.encoding, limit)
            if text.corpus and isinstance(opened, wordvane.senses.Prototypes):
                opened = text.add_to(opened)
            shelf.add(name, opened)
        shelf.complete()
        print(address := serving.address_of(listener), flush=True)
        if serving.is_shared(listener):
            note("Note: anyone who can reach this machine can use the page, and see the models' words and examples.")
        note("The explorer is at that address. Ctrl-C stops it.")
        if browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            serving.serve(shelf, listener, [host, *(allow_host or ())])


def _open(path: str, kind: str | None, encoding: str | None, limit: int | None) -> Any:
    if kind == "transformer":
        return wordvane.contextual.load(path)
    if kind == "tagger":
        return wordvane.tagger.load(path)
    return (
        wordvane.senses.load(path) if kind in ("senses", "atoms") else options.open_model(path, None, encoding, limit)
    )


def _has_screen() -> bool:
    """Without one, Python would open a text browser over this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
