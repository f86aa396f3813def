"""The explorer's server, as a process on loopback."""

import http.client
import json
import os
import signal
import socket
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from command import run

import wordvane as wv

pytest.importorskip("fastapi")

from wordvane.explorer.app import MAX_QUESTION_BYTES, is_own_host
from wordvane.explorer.tsne_jobs import TsneJobs

pytestmark = pytest.mark.slow


def request(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    headers = {
        name.replace("_", "-"): value for name, value in ({"Content_Type": "application/json"} | headers).items()
    }
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def ask(address, question, **fields):
    status, body, _ = request(address, f"/api/{question}", json.dumps(fields))
    return status, json.loads(body)


def test_it_listens_on_loopback_and_forbids_foreign_scripts(address):
    status, body, headers = request(address, "/")
    assert (urlsplit(address).hostname, status, body[:15]) == ("127.0.0.1", 200, b"<!doctype html>")
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    "host", ["example.test", "localhost.example.test", "127.0.0.1.example.test:80", "192.0.2.1", ""]
)
def test_a_foreign_host_header_is_rejected(address, host):
    assert [request(address, *where, Host=host)[0] for where in (["/"], ["/api/registry", "{}"])] == [403, 403]


def test_which_hosts_are_its_own():
    hosts = ["LOCALHOST:1", "[::1]:8642", "127.0.0.1", "Lab:80", "192.0.2.1:80", "example.test"]
    assert [is_own_host(host, [], False) for host in hosts] == [True, True, True, False, False, False]
    assert [is_own_host(host, ["lab"], True) for host in hosts] == [True, True, True, True, True, False]


@pytest.mark.parametrize(
    "path", ["/../app.py", "/%2e%2e/app.py", "/..%2fapp.py", "/plain.wv", "/page/main.js", "/docs"]
)
def test_no_file_is_served_by_its_path(address, path):
    assert request(address, path)[0] == 404


def test_requests_are_capped(address):
    assert request(address, "/api/complete", json.dumps({"model": "", "start": "a" * MAX_QUESTION_BYTES}))[0] == 413
    assert request(address, "/api/registry", iter([b"{}"]))[0] == 413  # of no stated size
    assert ask(address, "neighbours", model="", word="bank", k=10**9)[0] == 400
    assert ask(address, "map", model="", size=10**9)[0] == 400


def test_bad_questions_get_messages(address):
    assert request(address, "/api/registry", "{}", Content_Type="text/plain")[0] == 415
    assert [
        request(address, "/api/registry", body)[0] for body in ("{", "[]", "[" * 20_000, b"\xff", '{"self": 1}')
    ] == [400] * 5
    assert ask(address, "_senses")[0] == 404
    assert ask(address, "neighbours", model="", word=[1])[1]["error"].startswith("word: ")
    assert "There are: plain.wv, sub.wv" in ask(address, "neighbours", model="other", word="bank")[1]["error"]


def test_the_librarys_errors_name_options(explore, tmp_path):
    wv.Embeddings(["cat", "dog"], [[1, 0], [1, 1]]).save(tmp_path / "pets.wv")
    (tmp_path / "sitecustomize.py").write_text(
        "import wordvane as wv\n"
        "def refuse(*_, **__): raise wv.SettingsError('Lower `min_count`.')\n"
        "wv.Embeddings.most_similar = refuse\n"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with explore(tmp_path / "pets.wv", "--port", 0, env=environment) as (address, _):
        assert ask(address, "neighbours", model="", word="cat") == (400, {"error": "Lower --min-count."})
        assert ask(address, "inside", model="", word="`dim`")[1]["error"].startswith("'`dim`' is not")


def test_ids_are_words_and_ctrl_c_ends_it_quietly(explore, tmp_path):
    wv.Embeddings([7, 70, 8], [[1, 0], [1, 1], [0, 1]]).save(tmp_path / "ids.wv")
    with explore(tmp_path / "ids.wv", "--port", 0) as (address, process):
        assert [hit["word"] for hit in ask(address, "neighbours", model="", word="7")[1]["neighbours"]] == ["70", "8"]
        assert [hit["word"] for hit in ask(address, "complete", model="", start="7")[1]["words"]] == ["7", "70"]
        assert ask(address, "map", model="", find="8")[1]["sought"] == 2
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_a_busy_port_is_named_and_by_default_passed_over(explore, animals, tmp_path):
    animals.save(path := tmp_path / "animals.wv")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in run("explore", path, "--port", port, fails=True)[1]
    with explore(path) as (first, _), explore(path) as (second, _):
        assert first != second
        assert ask(second, "registry")[1]["models"][0]["name"] == "animals.wv"


def test_a_search_is_answered_while_tsne_runs(explore, tmp_path):
    wv.Embeddings(range(10_000), np.random.default_rng(0).standard_normal((10_000, 30))).save(tmp_path / "large.wv")
    with explore(tmp_path / "large.wv", "--port", 0) as (address, _):
        question = {"model": "", "size": 10_000, "method": "tsne"}
        assert "waited" in ask(address, "map", **question)[1]
        assert len(ask(address, "neighbours", model="", word="5")[1]["neighbours"]) == 20
        assert "waited" in ask(address, "map", **question)[1]


def test_older_tsne_jobs_give_way_and_none_outlives_the_explorer():
    jobs = TsneJobs()
    vectors = np.random.default_rng(0).standard_normal((10_000, 30), np.float32)
    jobs.ask("first", lambda: vectors)
    first = jobs._jobs["first"]
    for key in ("second", "third"):
        jobs.ask(key, lambda: vectors)
    assert (first.ended.wait(30), list(jobs._jobs)) == (True, ["second", "third"])
    jobs.stop()
    assert all(job.ended.wait(30) and job.points is None for job in jobs._jobs.values())
