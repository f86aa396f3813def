"""Tiny pretrained models, built here, with the tokenizers and files that real ones have."""

import json
import os
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import wordvane as wv

torch = pytest.importorskip("torch")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
PIECES = [
    *SPECIAL.values(),
    "▁",
    "▁a",
    "▁bank",
    "ing",
    "银行",
    "中国",
    "▁中国",
    "▁北京",
    "ภาษา",
    "행",
    "行",
    *"</>smaku'",
    "n",
]
COMMIT = "0123456789" * 4

pytestmark = pytest.mark.slow  # importing transformers alone takes seconds


def build(folder, kind="unigram", **saving):
    """A unigram model is what XLM-R and T5 have. As in theirs, the special tokens are also among its pieces."""
    if kind == "unigram":
        backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=3))
        backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        backend.decoder = tokenizers.decoders.Metaspace()
    else:
        numbers = {piece: number for number, piece in enumerate(PIECES)}
        if kind == "words":
            backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, "<unk>"))
        else:
            merges = [("<", "s"), ("<s", ">")]
            backend = tokenizers.Tokenizer(tokenizers.models.BPE(numbers | {"<s": len(PIECES)}, merges))
        backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    backend.normalizer = tokenizers.normalizers.NFKC()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(PIECES) + 1, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=2
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = transformers.BertModel(config)
    network.save_pretrained(folder, **saving)
    return network


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    table = build(folder).get_input_embeddings().weight.detach().numpy()
    return wv.contextual.load(folder, device="cpu"), dict(zip(PIECES, table, strict=False))


def test_a_piece_of_a_script_without_spaces_is_a_word(tiny):
    model, rows = tiny
    spelt = {"银行": "银行", "中国": "中国", "▁中国": "▁中国", "北京": "▁北京", "ภาษา": "ภาษา", "bank": "▁bank"}
    for word, piece in (spelt | {"##ing": "ing", "##행": "행"}).items():
        np.testing.assert_array_equal(model.embeddings[word], rows[piece])
    assert not {"##银行", "ing", "<mask>"} & set(model.embeddings.words)


@pytest.mark.parametrize("word", ["苹果", "旅行", "bankö"])
def test_a_word_with_an_unknown_character_has_no_vector(tiny, word):
    model, _ = tiny
    assert word not in model
    with pytest.raises(wv.InputError, match=f"no pieces for '{word}'"):
        model.vector_in_context(word, ["a", word])
    assert model.word_vectors(["银行", word, "bank"]).vectors.any(axis=1).tolist() == [True, False, True]


def test_a_curly_apostrophe_that_the_model_lacks_is_read_as_a_straight_one(tiny):
    model, _ = tiny
    curly = model.vector_in_context("bank’s", "a bank’s")
    np.testing.assert_array_equal(curly, model.vector_in_context("bank's", "a bank's"))


@pytest.mark.parametrize("written", ["</s>", "<mask>", "<unk>", "＜s＞"])
def test_a_special_token_in_a_text_is_read_as_its_characters(tiny, written):
    model, rows = tiny
    characters = written.replace("＜", "<").replace("＞", ">")
    expected = np.mean([rows[piece] for piece in characters], axis=0)
    np.testing.assert_allclose(model.single_vectors([written])[0], expected, atol=1e-6)


@pytest.mark.parametrize(("kind", "pieces"), [("words", ["<unk>", "a"]), ("pairs", ["<s", ">", "a"])])
def test_other_kinds_of_tokenizer_find_no_special_token_either(kind, pieces, tmp_path):
    build(tmp_path, kind)
    ids = wv.contextual.load(tmp_path, device="cpu")._encoder.tokenize("<s> a").ids
    assert [[*PIECES, "<s"][number] for number in ids] == pieces


def test_a_sharded_model_is_read_and_does_not_depend_on_its_files(tiny, tmp_path):
    build(tmp_path, max_shard_size="2KB")
    model = wv.contextual.load(tmp_path, device="cpu")
    shards = list(tmp_path.glob("*.safetensors"))
    assert len(shards) > 1
    for shard in shards:
        with shard.open("r+b") as file:
            file.write(bytes(shard.stat().st_size))
    np.testing.assert_array_equal(model.word_vectors("a bank").vectors, tiny[0].word_vectors("a bank").vectors)


def _index(shard, keys):
    return {"model.safetensors.index.json": {"metadata": {}, "weight_map": dict.fromkeys(keys, shard)}}


@pytest.mark.parametrize(
    ("trap", "message"),
    [
        ("index", "names the weights 'adapter_model.bin', which are not safetensors"),
        ("config", "names the weights 'adapter_model.bin', which are not safetensors"),
        ("outside", "outside its folder"),
        ("adapter", "has an adapter"),
        ("renamed", "Cannot load the model"),
        ("alone", "no model.safetensors"),
    ],
)
def test_no_file_leads_to_a_pickle(trap, message, tmp_path, monkeypatch):
    weights = build(tmp_path).state_dict()
    if trap != "adapter":
        (tmp_path / "model.safetensors").unlink()
    pickled = {"renamed": "model.safetensors", "alone": "pytorch_model.bin"}.get(trap, "adapter_model.bin")
    torch.save(weights, tmp_path / pickled)
    config = json.loads((tmp_path / "config.json").read_text())
    written = {
        "index": _index(pickled, weights),
        "outside": _index("../model.safetensors", weights),
        "config": {"config.json": config | {"transformers_weights": pickled}},
        "adapter": {"adapter_config.json": {"peft_type": "LORA"}},
    }
    for name, content in written.get(trap, {}).items():
        (tmp_path / name).write_text(json.dumps(content))
    unpickled = []
    monkeypatch.setattr(torch, "load", lambda *arguments, **_: unpickled.append(arguments))
    with pytest.raises(wv.InputError, match=message):
        wv.contextual.load(tmp_path)
    assert unpickled == []


@pytest.fixture
def hub(tmp_path):
    """A stand-in for Hugging Face on loopback, which serves each folder in `tmp_path` as `someone/FOLDER`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            requests.append(f"{self.command} {self.path}")
            parts = self.path.partition("?")[0].split("/")
            if parts[1] == "api":
                content = json.dumps([] if "tree" in parts else {"id": "/".join(parts[3:5]), "sha": COMMIT}).encode()
            else:
                path = tmp_path.joinpath(parts[2], *parts[5:])
                content = path.read_bytes() if path.is_file() else None
            self.send_response(404 if content is None else 200)
            is_bare = content is None and parts[-1] == "modules.json"  # as a mirror may answer
            if not is_bare:
                self.send_header("X-Repo-Commit", COMMIT)
            if content is None and not is_bare:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("ETag", sha1(content or b"").hexdigest())
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            if content and self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


# The hub's address is read on import, so this runs in a process of its own, which can reach nothing but loopback.
LOADING_BY_NAME = """
import os, sys

def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("asked for", arguments[0], flush=True)
        os._exit(1)

sys.addaudithook(stay_on_loopback)
import wordvane as wv

model = wv.contextual.load("someone/sharded", device="cpu")
print(model.word_vectors("a bank").vectors.tolist())
assert model.embed("a bank").shape == (8,)
before = dict(os.environ)
try:
    wv.contextual.load("someone/pickled")
except wv.InputError as error:
    print(error)
assert dict(os.environ) == before
"""


def test_the_hub_is_asked_for_files_and_never_for_a_conversion(hub, tiny, tmp_path):
    address, requests = hub
    build(tmp_path / "sharded", max_shard_size="20KB")
    torch.save(build(tmp_path / "pickled").state_dict(), tmp_path / "pickled" / "pytorch_model.bin")
    (tmp_path / "pickled" / "model.safetensors").unlink()
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment = {name: value for name, value in environment.items() if not name.startswith(("HF_", "DISABLE_"))}
    environment |= {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "cache")}
    done = subprocess.run([sys.executable, "-c", LOADING_BY_NAME], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    vectors, error = done.stdout.splitlines()
    np.testing.assert_allclose(json.loads(vectors), tiny[0].word_vectors("a bank").vectors, atol=1e-6)
    assert "no model.safetensors" in error
    assert [line for line in requests if line.startswith("POST") or "discussions" in line or ".bin" in line] == []
