"""Measures workers' memory under large replies, beside payments: python bench/large_replies.py

It reads peak memory from /proc, so it runs on Linux only.
"""

import argparse
import gzip
import re
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lab import Lab, open_lab

from stepwell import Client

MIB = 1024 * 1024
PAYMENT_TAKES_S = 0.2
BETWEEN_PAYMENTS_S = 0.25
PATIENCE_S = 1800

_ROW = b'{"id":1234567,"price":19.99,"note":"%s"}' % (b"x" * 160)
LARGE = b"[%s]" % b",".join([_ROW] * (int(7.9 * MIB) // (len(_ROW) + 1)))
# By path: the body, and its encoding.
REPLIES = {
    "/large": (LARGE, None),
    "/gzip": (gzip.compress(b'"%s"' % (b"x" * 64 * MIB)), "gzip"),
    "/pay": (b"{}", None),
}


class Service(ThreadingHTTPServer):
    request_queue_size = 4096

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.payers: list[str] = []

    def handle_error(self, request: object, client_address: object) -> None:
        # A worker hangs up on a body that is over the limit.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        if self.path == "/pay":
            self.server.payers.append(self.headers["X-Genroc-Instance-Id"])
            time.sleep(PAYMENT_TAKES_S)
        body, encoding = REPLIES[self.path]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        if encoding:
            self.send_header("Content-Encoding", encoding)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def definitions(service: Service, path: str, *, store: bool) -> list[dict]:
    download = {
        "id": "download",
        "action": {"type": "fetch", "url": service.url + path, "result_schema": {"type": "array"}},
        "output": "$: self.result" if store else "$: len(self.result)",
        "on_error": [{"goto": "end"}],
        "switch": "end",
    }
    spawn = {"type": "child_list", "name": "child", "over": "$: input"}
    pay = {"type": "fetch", "url": f"{service.url}/pay"}
    return [
        {"name": "child", "tasks": [download]},
        {
            "name": "parent",
            "input_schema": {"type": "array", "items": {"type": "integer"}},
            "tasks": [{"id": "all", "action": spawn, "switch": "end"}],
        },
        {
            "name": "pay",
            "tasks": [{"id": "pay", "only_once": True, "action": pay, "switch": "end"}],
        },
    ]


def peak_mib(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) // 1024


def measure(lab: Lab, path: str, children: int, *, workers: int, store: bool) -> None:
    with Service() as service, lab.installation(workers=0) as stack, Client(stack.url) as client:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        processes = stack.add_workers(workers)
        client.apply_definitions(definitions(service, path, store=store))
        parent, payments = client.start("parent", input=list(range(children))).id, []
        give_up_at = time.monotonic() + PATIENCE_S
        while (status := client.get_instance(parent).status) == "running":
            if time.monotonic() > give_up_at:
                raise SystemExit(f"The children did not finish within {PATIENCE_S} s.")
            payments.append(client.start("pay").id)
            time.sleep(BETWEEN_PAYMENTS_S)
        ends = Counter(client.wait(id, timeout_s=120).error_code or "completed" for id in payments)
        errors = Counter(
            entry.code
            for entry in client.list_logs(parent, recursive=True, level="info")
            if entry.event == "error_handled"
        )
        service.shutdown()
        print(f"{children:,} children fetch {path}: the parent {status}, errors {dict(errors)}")
        print(f"  peak RSS of each worker, MiB: {[peak_mib(each.pid) for each in processes]}")
        print(f"  payments: {dict(ends)}")
        print(f"  payments interrupted: {ends['only_once.interrupted']}")
        print(
            f"  payments sent twice: {len(service.payers) - len(set(service.payers))}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1000, help="replies of 7.9 MiB")
    parser.add_argument("--gzip", type=int, default=500, help="replies that expand to 64 MiB")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--store", action="store_true", help="keep each reply as a task's output")
    options = parser.parse_args()
    with open_lab() as lab:
        for path, children in (("/large", options.large), ("/gzip", options.gzip)):
            if children:
                measure(lab, path, children, workers=options.workers, store=options.store)


if __name__ == "__main__":
    main()
