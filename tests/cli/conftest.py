import pytest
from planted import topic_lines


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("\n".join(topic_lines(40)))
    model.save("model.wv")
    return tmp_path
