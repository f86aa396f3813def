"""`wordvane explore`."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.example_corpus import ExampleOptions
from wordvane.cli.shared.models import open_any_model, short_names, unsuitable_model
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.spelling import with_options
from wordvane.errors import SettingsError


def explore(
    model_paths: Annotated[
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
    example_options: ExampleOptions,
) -> None:
    """Explore models in the browser."""
    from wordvane.explorer import serving
    from wordvane.explorer.registry import ModelRegistry

    # An argument is opened by its content. What an option names must be what that option says.
    loaders: dict[str, Callable[[str], Any]] = {}
    for path in model_paths or ():
        loaders[path] = partial(open_any_model, encoding=example_options.encoding, limit=limit)
    for path in senses or ():
        loaders[path] = wordvane.senses.load
    for path in contextual or ():
        loaders[path] = wordvane.contextual.load
    for path in tagger or ():
        loaders[path] = wordvane.tagger.load
    if not loaders:
        raise SettingsError("Name a model to explore. wordvane demo -o demo.wv makes one.")
    wants_examples = bool(example_options.files())

    with serving.listen(host, port) as listener:
        registry = ModelRegistry()
        for name, path in short_names(list(loaders)).items():
            model = loaders[path](path)
            if not registry.can_show(model):
                raise unsuitable_model(path)
            if wants_examples and isinstance(model, wordvane.senses.Prototypes):
                model = example_options.add_to(model)
            registry.add(name, model)
        has_prototypes = any(isinstance(model, wordvane.senses.Prototypes) for model in registry.senses.values())
        if wants_examples and not has_prototypes:
            raise SettingsError("--corpus gives examples of senses. Name a file from wordvane senses train too.")
        registry.ensure_word_vectors()

        address = serving.address_of(listener)
        print(address, flush=True)
        if serving.is_shared(listener):
            print_status(
                "Note: anyone who can reach this machine can use the page, and see the models' words and examples."
            )
        print_status("The explorer is at that address. Ctrl-C stops it.")
        if browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            serving.serve(registry, listener, host_names=[host, *(allow_host or ())], respell=with_options)


def _has_screen() -> bool:
    """Return whether a browser can open a window. Otherwise Python would open a text browser over this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
