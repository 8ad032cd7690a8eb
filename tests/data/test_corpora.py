import hashlib
import http.server
import threading
from types import SimpleNamespace

import pytest

import cuelearn_lite as cl
from cuelearn_lite.data import corpora

BODY = b"vowel,F1\n" + b"i,300\n" * 500
FAULTS = ["cut", "corrupt", "gone", "busy", "hung-up", "stalled"]


class Server(http.server.BaseHTTPRequestHandler):
    """Goes wrong in the way that the path names, `server.faults` times, and then serves BODY."""

    def do_GET(self):
        self.server.requests += 1
        way = self.path.split("/")[1] if self.server.requests <= self.server.faults else "good"
        if way == "hung-up":
            return
        self.send_response({"gone": 404, "busy": 503}.get(way, 200))
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        bodies = {"cut": BODY[:100], "stalled": BODY[:100], "corrupt": BODY[::-1]}
        self.wfile.write(bodies.get(way, BODY))
        if way == "stalled":
            self.rfile.read()  # until the client gives up

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server)
    server.requests = 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("CUELEARN_OFFLINE", raising=False)
    monkeypatch.setenv("CUELEARN_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("CUELEARN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "own").mkdir()
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))

    def offer(way, faults=100):
        server.faults = faults
        if way == "stalled":
            monkeypatch.setattr(corpora, "_TIMEOUT", 0.3)
        url = f"http://127.0.0.1:{server.server_port}/{way}/toy.csv"
        source = corpora.Source(url, hashlib.sha256(BODY).hexdigest())
        monkeypatch.setattr(corpora, "CORPORA", {"toy": source})
        return server

    yield offer
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once_and_quietly(serve, tmp_path, capfd):
    server = serve("good")
    assert cl.datasets.locate("toy") == cl.datasets.locate("toy") == tmp_path / "cache/toy.csv"
    assert (tmp_path / "cache/toy.csv").read_bytes() == BODY
    assert server.requests == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("way", FAULTS)
def test_a_download_is_tried_again(serve, way, capfd):
    server = serve(way, faults=2)
    assert cl.datasets.locate("toy").read_bytes() == BODY
    assert server.requests >= 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("way", FAULTS)
def test_a_bad_download_never_enters_the_cache(serve, tmp_path, way):
    server = serve(way)
    with pytest.raises(cl.datasets.CorpusUnavailable, match="Download http.*toy.csv.*put it in"):
        cl.datasets.locate("toy")
    assert not list(tmp_path.glob("cache/*"))
    assert server.requests == 4


def test_the_users_folder_comes_first(serve, tmp_path):
    server = serve("good")
    (tmp_path / "own/toy.csv").write_bytes(BODY)
    assert cl.datasets.locate("toy") == tmp_path / "own/toy.csv"
    assert server.requests == 0


def test_an_edited_copy_is_neither_used_nor_overwritten(serve, tmp_path):
    serve("good")
    (tmp_path / "own/toy.csv").write_bytes(b"edited")
    assert cl.datasets.locate("toy").read_bytes() == BODY
    assert (tmp_path / "own/toy.csv").read_bytes() == b"edited"


def test_offline_asks_nobody_and_says_what_to_do(serve, tmp_path, monkeypatch):
    server = serve("good")
    monkeypatch.setenv("CUELEARN_OFFLINE", "1")
    with pytest.raises(cl.datasets.CorpusUnavailable, match="not on this computer.*toy.csv.*own"):
        cl.datasets.locate("toy")
    (tmp_path / "own/toy.csv").write_bytes(b"edited")
    with pytest.raises(cl.datasets.CorpusUnavailable, match="damaged"):
        cl.datasets.locate("toy")
    assert server.requests == 0


def test_a_classroom_folder_works_offline(serve, tmp_path, monkeypatch):
    serve("good")
    folder = cl.datasets.download_all(tmp_path / "class/room")
    (tmp_path / "cache/toy.csv").unlink()
    monkeypatch.setenv("CUELEARN_DATA", str(folder))
    monkeypatch.setenv("CUELEARN_OFFLINE", "1")
    assert cl.datasets.download_all(folder) == folder
    assert cl.datasets.locate("toy") == folder / "toy.csv"
