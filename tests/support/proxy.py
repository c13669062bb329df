"""A forward proxy on loopback, with CONNECT and a login. It is pproxy, in a thread."""

import asyncio
import threading
from base64 import b64encode
from urllib.parse import quote

import pproxy

USER, PASSWORD = "gate", "canary@proxy/7"
ENCODED_LOGIN = b64encode(f"{USER}:{PASSWORD}".encode()).decode()


def proxy_environ(url, *, no_proxy=""):
    """The variables in both cases, so that the developer's own have no effect."""
    lower = {"http_proxy": url, "https_proxy": url, "no_proxy": no_proxy}
    return lower | {name.upper(): value for name, value in lower.items()}


class ForwardProxy:
    def __init__(self):
        self._log = []
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        # It binds in the test's own thread, where `--pure` can skip the test.
        try:
            self._server = self._runner.run(self._listen())
        except BaseException:
            self._runner.close()
            raise
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def url(self, password=PASSWORD):
        return f"http://{USER}:{quote(password, safe='')}@127.0.0.1:{self.port}"

    def connections_to(self, port):
        return sum(line.endswith(f"-> 127.0.0.1:{port}") for line in self._log)

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _listen(self):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        proxy = pproxy.Server("http://127.0.0.1:1")
        proxy.port, proxy.users = 0, [f"{USER}:{PASSWORD}".encode()]
        # By default one login admits its whole address for a month.
        options = {"rserver": [], "verbose": self._log.append, "authtime": -1}
        server = await proxy.start_server(options)
        self.port = server.sockets[0].getsockname()[1]
        return server

    def _serve(self):
        with self._runner:
            self._runner.run(self._closing.wait())
            self._server.close()
