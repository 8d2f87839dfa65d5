import hashlib
import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# numba's cache misses edits to helpers in other files, so key it on all the kernels' source.
_kernels = sorted((Path(__file__).parents[1] / "colorconstancy" / "_kernels").glob("*.py"))
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in _kernels)).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), f"numba-{_digest}")))
os.environ["MPLBACKEND"] = "agg"

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=20,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("COLORCONSTANCY_TEST_DATA")
    if not folder:
        pytest.skip("COLORCONSTANCY_TEST_DATA does not name the folder of real images")
    return Path(folder)


@pytest.fixture
def run(capsys):
    """Run the command line in this process, giving its status, output and errors."""

    def run(*arguments):
        from colorconstancy.cli import main

        status = main([*map(str, arguments)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def labels(tmp_path_factory):
    from scenes import labelled_folder

    return labelled_folder(tmp_path_factory.mktemp("camera"), 24)


@pytest.fixture
def server():
    """Serve the bytes in `.files` on the loopback address, counting requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            if (content := httpd.files.get(self.path)) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(content[: len(content) // 2] if httpd.cut else content)

        def log_message(self, *_):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.files, httpd.requests, httpd.cut = {}, 0, False
    httpd.url = f"http://127.0.0.1:{httpd.server_port}"
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COLORCONSTANCY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"
