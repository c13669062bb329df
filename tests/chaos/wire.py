"""A relay in front of Postgres, which can cut a connection just before or just after a commit."""

import random
import selectors
import socket
import threading
from contextlib import suppress

SOCKET_NAME = ".s.PGSQL.5432"
# The last message of a reply that leaves no transaction open: its work has been committed.
_IDLE = b"Z\x00\x00\x00\x05I"
_CHANCE = 0.1


class Wire:
    def __init__(self, folder, postgres_folder, *, seed):
        self.cutting = None
        """`before` drops a statement or a COMMIT on its way in, `after` the reply to one."""
        self.cuts = 0
        self._postgres = str(postgres_folder / SOCKET_NAME)
        self._random = random.Random(seed)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(folder / SOCKET_NAME))
        self._listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client):
        with (
            suppress(OSError),
            client,
            socket.socket(socket.AF_UNIX) as server,
            selectors.DefaultSelector() as selector,
        ):
            server.connect(self._postgres)
            selector.register(client, selectors.EVENT_READ, server)
            selector.register(server, selectors.EVENT_READ, client)
            while True:
                for key, _ in selector.select():
                    data = key.fileobj.recv(1 << 16)
                    if not data or self._cuts(data, is_reply=key.fileobj is server):
                        return
                    key.data.sendall(data)

    def _cuts(self, data, *, is_reply):
        if is_reply:
            exposed = self.cutting == "after" and data.endswith(_IDLE)
        else:
            exposed = self.cutting == "before"
        cut = exposed and self._random.random() < _CHANCE
        self.cuts += cut
        return cut
