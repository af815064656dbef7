"""A static server that gzips, as GitHub Pages does, and can imitate a slow connection.

The browser's own throttling does not cover every worker, so the server does it.
"""

import gzip
import mimetypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

_CHUNK_BYTES = 16_384


@cache
def _compress_file(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class StaticServer(ThreadingHTTPServer):
    """All responses share `bytes_per_second`, and each starts after `latency_seconds`."""

    request_queue_size = 64

    def __init__(self, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.directory, self.address = directory, f"http://127.0.0.1:{self.server_port}/"
        self.bytes_per_second, self.latency_seconds = float("inf"), 0.0
        self.sent_bytes = 0
        self._lock, self._free_time = threading.Lock(), 0.0

    def wait_for_bandwidth(self, byte_count: int) -> None:
        with self._lock:
            self.sent_bytes += byte_count
            start = max(self._free_time, time.monotonic() - 0.002)  # `sleep` overshoots.
            self._free_time = end = start + byte_count / self.bytes_per_second
        if end > time.monotonic():
            time.sleep(max(0, end - time.monotonic()))


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: StaticServer

    def do_GET(self) -> None:
        time.sleep(self.server.latency_seconds)
        path = (self.server.directory / unquote(urlsplit(self.path).path).lstrip("/")).resolve()
        if not (path.is_relative_to(self.server.directory.resolve()) and path.is_file()):
            return self.send_error(404)
        is_compressed = path.suffix in (".bin", ".whl", ".zip", ".woff2", ".webp", ".png")
        content = path.read_bytes() if is_compressed else _compress_file(path)
        self.send_response(200)
        self.send_header(
            "Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream"
        )
        self.send_header("Content-Encoding", "identity" if is_compressed else "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        with suppress(ConnectionError):
            for start in range(0, len(content), _CHUNK_BYTES):
                self.server.wait_for_bandwidth(len(chunk := content[start : start + _CHUNK_BYTES]))
                self.wfile.write(chunk)

    def log_message(self, *args: Any) -> None:
        pass


@contextmanager
def serve_directory(directory: Path) -> Iterator[StaticServer]:
    with StaticServer(directory) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
