"""Telling users how to install an optional part."""

import json
from contextlib import suppress
from importlib import metadata

from wordvane.errors import WordvaneError


def _install_command(extra: str) -> str:
    """The project is on no index, so the command names the place that it was installed from."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("wordvane").read_text("direct_url.json") or "{}")
        url = f"{origin['vcs_info']['vcs']}+{origin['url']}" if "vcs_info" in origin else origin["url"]
        return f'pip install "wordvane[{extra}] @ {url}"'
    return f'pip install ".[{extra}]" (in a clone of wordvane)'


def missing_extra(extra: str, need: str) -> WordvaneError:
    return WordvaneError(f"{need}, which is not installed. Run: {_install_command(extra)}")
