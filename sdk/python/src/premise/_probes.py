"""`/livez` and `/readyz`, for whatever keeps the worker's process running."""

from __future__ import annotations

import logging
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from ._engine.service import number_setting
from .errors import PremiseError

logger = logging.getLogger("premise")


def _page(path: str, ready: Callable[[], bool]) -> tuple[int, bytes]:
    if path == "/livez":
        return 200, b"alive\n"
    if path == "/readyz":
        return (200, b"ready\n") if ready() else (503, b"not ready\n")
    # It has no metrics, but a scraper that is refused would report it as down.
    return (200, b"") if path == "/metrics" else (404, b"not found; try /readyz\n")


@contextmanager
def probes(ready: Callable[[], bool]) -> Iterator[None]:
    """Answers on PREMISE_HOST and PREMISE_HTTP_PORT, if that is set."""
    port = number_setting("PREMISE_HTTP_PORT", -1)
    if port < 0:
        yield
        return
    host = os.environ.get("PREMISE_HOST", "").strip() or "127.0.0.1"

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = _page(self.path.partition("?")[0], ready)
            self.send_response(status)
            self.send_header("content-type", "text/plain; charset=utf-8")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            logger.debug(format, *args)

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = True
        daemon_threads = True

    try:
        server = Server((host, port), Handler)
    except (OSError, OverflowError) as error:
        raise PremiseError("config_invalid", f"cannot listen on {host}:{port} (PREMISE_HTTP_PORT): {error}") from None
    with server:
        threading.Thread(target=server.serve_forever, name="premise-probes", daemon=True).start()
        logger.info("probes are at %s:%d", host, server.server_address[1])
        try:
            yield
        finally:
            server.shutdown()
