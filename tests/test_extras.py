"""The advice for a missing extra, for each way of installing that pip records."""

import json
import shlex
from importlib import metadata

import pytest

from wordvane._util.extras import missing_extra

COMMIT = {"vcs": "git", "commit_id": "0a1b2c"}


@pytest.mark.parametrize(
    ("origin", "arguments"),
    [
        ({"dir_info": {"editable": True}}, ["-e", "{path}[tables]"]),
        ({"dir_info": {}}, ["wordvane[tables] @ file://{quoted}"]),
        ({"vcs_info": COMMIT}, ["wordvane[tables] @ git+file://localhost{quoted}@0a1b2c"]),
        (
            {"url": "https://example.org/all.git", "vcs_info": COMMIT, "subdirectory": "lib"},
            ["wordvane[tables] @ git+https://example.org/all.git@0a1b2c#subdirectory=lib"],
        ),
        (
            {"url": "file:///gone/wordvane.whl", "archive_info": {}},
            [".[tables]", "(in", "a", "clone", "of", "wordvane)"],
        ),
    ],
    ids=["editable", "folder", "local repository", "repository", "gone"],
)
def test_the_advice_installs_the_same_copy(origin, arguments, tmp_path, monkeypatch):
    clone = tmp_path / "my clone"
    clone.mkdir()
    url = f"file://{clone}" if "vcs_info" in origin else clone.as_uri()  # as pip records them
    (tmp_path / "direct_url.json").write_text(json.dumps({"url": url} | origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.Distribution.at(tmp_path))
    command = str(missing_extra("tables", "It needs openpyxl")).partition("Run: ")[2]
    places = {"path": clone, "quoted": clone.as_uri().removeprefix("file://")}
    assert shlex.split(command) == ["pip", "install", *(argument.format(**places) for argument in arguments)]
