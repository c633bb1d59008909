"""Serve the editor on this machine alone, until the user stops it."""

import secrets
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from biopitch.core.errors import InputError
from biopitch.lab.review.guard import Guard
from biopitch.lab.review.publisher import Publisher
from biopitch.lab.review.routes import Api
from biopitch.lab.review.session import Session

_LOOPBACK = "127.0.0.1"
# Ctrl-C, kill, and the closing of the terminal. Windows has no SIGHUP, and only Windows has SIGBREAK.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Editor:
    """A batch, and the server that edits it. It is listening from the moment it is made."""

    def __init__(self, folder: Path, recordings: Path | None = None, port: int = 0) -> None:
        self.session = Session(folder, recordings)
        self.publisher = Publisher(folder, recordings)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise InputError(f"port {port}: {error.strerror}; choose another with --port") from None
        # Without this, each small answer waits 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self.port}/{token}/"
        app = Guard(Starlette(routes=Api(self.session, self.publisher).routes(f"/{token}")), token)
        config = uvicorn.Config(
            app, log_level="error", access_log=False, ws="none", lifespan="off", proxy_headers=False
        )
        self._server = uvicorn.Server(config)

    @contextmanager
    def serving(self) -> Iterator[threading.Thread]:
        """Answer requests in another thread. On leaving, those that have begun are finished."""
        thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            self._server.should_exit = True
            thread.join()

    def serve_until_stopped(self) -> None:
        """Return on Ctrl-C or the like, so that the caller can bring the tables up to date."""
        signals_seen: list[int] = []
        heeded = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
        earlier = {number: signal.signal(number, lambda seen, _: signals_seen.append(seen)) for number in heeded}
        self.publisher.start()
        with self.serving() as thread:
            while thread.is_alive() and not signals_seen:
                thread.join(0.2)  # on Windows, a wait without end is deaf to Ctrl-C
        for number, handler in earlier.items():
            signal.signal(number, handler)
        self.publisher.stop()
