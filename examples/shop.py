"""A small shop for the example processes to call: `python examples/shop.py [PORT]`.

It misbehaves on purpose. Each order's first two reservations get a 503. The card "declined" is
refused, and the card "silent" is charged but gets no answer. Its text gateway answers 429 to every
tenth call, and past eight texts a second. Its customers come three to a page, and need an OAuth
token for the client "stepwell", whose secret is "open-sesame". Its bank refuses the account
"closed", and pays the account "silent" without answering. Its mail goes nowhere, but can be read at
GET /mails. It keeps everything in memory.

Its payment provider tells how a payment went in a signed webhook, which it sends twice to the
Stepwell at STEPWELL_URL. For the card "instant" that comes before the payment's own reply, and for
the card "silent" it never comes.
"""

import contextlib
import hmac
import json
import os
import secrets
import sys
import threading
import time
from base64 import b64encode
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

DEFAULT_PORT = 8449
PRICES = {"tea": Decimal("4.10"), "mug": Decimal("12.35"), "kettle": Decimal("39.90")}
OVERDUE = [
    {"id": f"I-{number}", "phone": "unknown" if number == 7 else f"+120255501{number:02}"}
    for number in range(1, 13)
]
TEXTS_PER_SECOND = 8
CUSTOMERS = [
    {"email": f"customer{number}@example.com", "newsletter": number % 2 == 1}
    for number in range(1, 9)
]
PAGE_SIZE = 3
CLIENT_LOGIN = f"Basic {b64encode(b'stepwell:open-sesame').decode()}"
STEPWELL_URL = os.environ.get("STEPWELL_URL") or "http://127.0.0.1:8448"
WEBHOOK_SECRET = b"only-for-the-example-shop"

Fields = dict[str, Any]
Reply = tuple[int, str] | None
"""A status and JSON text, or None to hang up."""


class Shop(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.reservations: Counter[str] = Counter()
        self.released: set[str] = set()
        self.charges: list[Fields] = []
        self.refunded: set[str] = set()
        self.payments: dict[str, Fields] = {}
        self.debits: dict[str, Fields] = {}
        self.transfers: list[Fields] = []
        self.parcels: dict[tuple[str, int], str] = {}
        self.polls: Counter[str] = Counter()
        self.mails: list[Fields] = []
        self.text_calls = 0
        self.texts_sent_at: list[float] = []
        # For each path that needs one, the Authorization headers that it takes.
        self.admitted: dict[str, set[str]] = {"/token": {CLIENT_LOGIN}, "/customers": set()}
        self.routes = {
            "POST /reservations": self.reserve,
            "DELETE /reservations": self.release,
            "POST /charges": self.charge,
            "GET /charges": self.find_charge,
            "POST /refunds": self.refund,
            "POST /payments": self.begin_payment,
            "DELETE /payments": self.reverse_payment,
            "POST /debits": self.debit,
            "DELETE /debits": self.reverse_debit,
            "POST /transfers": self.transfer,
            "POST /parcels": self.book_parcel,
            "GET /parcels": self.track_parcel,
            "GET /invoices": self.list_invoices,
            "POST /texts": self.send_text,
            "POST /mails": self.send_mail,
            "GET /mails": self.list_mails,
            "POST /token": self.give_token,
            "GET /customers": self.list_customers,
        }

    def reserve(self, order: Fields) -> Reply:
        self.reservations[order["order_id"]] += 1
        if self.reservations[order["order_id"]] <= 2:
            return reply(503, error="the warehouse is busy")
        if any(item["sku"] not in PRICES for item in order["items"]):
            return reply(409, error=f"only {', '.join(PRICES)} are in stock")
        total = sum(PRICES[item["sku"]] * item["quantity"] for item in order["items"])
        return 200, f'{{"total": {total}}}'  # The json module cannot write an exact decimal.

    def release(self, query: Fields) -> Reply:
        self.released.add(query["order_id"])
        return reply(200, released=True)

    def charge(self, payment: Fields) -> Reply:
        if payment["card"] == "declined":
            return reply(402, error="declined")
        # Nothing here stops a second charge for one order. That is the engine's job.
        charge_id = f"C-{len(self.charges) + 1}"
        self.charges.append({**payment, "charge_id": charge_id})
        return None if payment["card"] == "silent" else reply(200, charge_id=charge_id)

    def find_charge(self, query: Fields) -> Reply:
        for charge in self.charges:
            if charge["order_id"] == query["order_id"]:
                return reply(200, charge_id=charge["charge_id"])
        return reply(404, error="no such charge")

    def refund(self, order: Fields) -> Reply:
        ids = [one["charge_id"] for one in self.charges if one["order_id"] == order["order_id"]]
        self.refunded.update(ids)
        return reply(200, refunded=ids)

    def begin_payment(self, payment: Fields) -> Reply:
        # Stepwell remembers an event's id for a week, so a shop that restarts must not reuse one.
        payment_id, event_id = f"pay_{secrets.token_hex(6)}", f"evt_{secrets.token_hex(6)}"
        kind = "payment.failed" if payment["card"] == "declined" else "payment.succeeded"
        event = {"id": event_id, "type": kind, "payment": payment_id}
        self.payments[payment_id] = payment
        if payment["card"] == "instant":
            send_webhook_twice(event)
        elif payment["card"] != "silent":
            threading.Timer(1, send_webhook_twice, [event]).start()
        return reply(200, id=payment_id)

    def reverse_payment(self, query: Fields) -> Reply:
        return reply(200, reversed=self.payments.pop(query["id"], None) is not None)

    def debit(self, entry: Fields) -> Reply:
        self.debits[entry["reference"]] = entry
        return reply(200, debited=True)

    def reverse_debit(self, query: Fields) -> Reply:
        return reply(200, reversed=self.debits.pop(query["reference"], None) is not None)

    def transfer(self, payment: Fields) -> Reply:
        if payment["account"] == "closed":
            return reply(422, error="the account is closed")
        self.transfers.append(payment)
        transfer_id = f"T-{len(self.transfers)}"
        return None if payment["account"] == "silent" else reply(200, transfer_id=transfer_id)

    def book_parcel(self, item: Fields) -> Reply:
        key = item["order_id"], item["line"]
        return reply(200, parcel=self.parcels.setdefault(key, f"P-{len(self.parcels) + 1}"))

    def track_parcel(self, query: Fields) -> Reply:
        self.polls[query["id"]] += 1
        return reply(200, delivered=self.polls[query["id"]] >= 3)

    def list_invoices(self, query: Fields) -> Reply:
        return reply(200, invoices=OVERDUE if query["status"] == "overdue" else [])

    def send_text(self, text: Fields) -> Reply:
        self.text_calls += 1
        now = time.monotonic()
        self.texts_sent_at = [moment for moment in self.texts_sent_at if moment > now - 1]
        if self.text_calls % 10 == 0 or len(self.texts_sent_at) >= TEXTS_PER_SECOND:
            return reply(429, error="too many texts")
        if not text["to"].startswith("+"):
            return reply(422, error="not a phone number")
        self.texts_sent_at.append(now)
        return reply(200, queued=True)

    def send_mail(self, mail: Fields) -> Reply:
        self.mails.append({"to": mail["to"], "text": mail["text"]})
        return reply(200, queued=True)

    def list_mails(self, _query: Fields) -> Reply:
        return reply(200, mails=self.mails)

    def give_token(self, grant: Fields) -> Reply:
        if grant["grant_type"] != "client_credentials":
            return reply(400, error="unsupported_grant_type")
        token = secrets.token_urlsafe()
        self.admitted["/customers"].add(f"Bearer {token}")
        return reply(200, access_token=token, token_type="Bearer", expires_in=3600)

    def list_customers(self, query: Fields) -> Reply:
        start = int(query.get("cursor", 0))
        end = start + PAGE_SIZE
        next_cursor = str(end) if end < len(CUSTOMERS) else None
        return reply(200, customers=CUSTOMERS[start:end], next_cursor=next_cursor)


class Handler(BaseHTTPRequestHandler):
    server: Shop

    def do_GET(self) -> None:
        answer = self.answer()
        if answer is not None:
            status, body = answer
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(body.encode())

    do_POST = do_DELETE = do_GET

    def answer(self) -> Reply:
        url = urlsplit(self.path)
        route = self.server.routes.get(f"{self.command} {url.path}")
        if route is None:
            return reply(404, error="no such route")
        try:
            fields = self.read_fields(url.query)
            with self.server.lock:
                admitted = self.server.admitted.get(url.path)
                if admitted is not None and self.headers["Authorization"] not in admitted:
                    code = "invalid_client" if url.path == "/token" else "invalid_token"
                    return reply(401, error=code)
                return route(fields)
        except (KeyError, TypeError, ValueError) as error:
            return reply(400, error=f"bad request: {error!r}")

    def read_fields(self, query: str) -> Any:
        """Read a form or a JSON body, or the query if there is no body."""
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.headers.get_content_type() == "application/x-www-form-urlencoded":
            return dict(parse_qsl(body))
        return json.loads(body, parse_float=Decimal) if body else dict(parse_qsl(query))

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the instance's trail shows every call."""


def send_webhook_twice(event: Fields) -> None:
    """Post the event to the webhook of checkout.yaml, signed in the way that Stripe signs."""
    body, seconds = json.dumps(event), int(time.time())
    signature = hmac.new(WEBHOOK_SECRET, f"{seconds}.{body}".encode(), "sha256").hexdigest()
    request = Request(
        f"{STEPWELL_URL.rstrip('/')}/api/hooks/shop-payments",
        body.encode(),
        {"Content-Type": "application/json", "Stripe-Signature": f"t={seconds},v1={signature}"},
    )
    without_proxy = build_opener(ProxyHandler({}))
    for _ in range(2):
        try:
            without_proxy.open(request, timeout=5).close()
        except OSError as error:
            print(f"The webhook to {request.full_url} failed: {error}", flush=True)


def reply(status: int, **fields: object) -> Reply:
    return status, json.dumps(fields)


if __name__ == "__main__":
    with Shop(int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_PORT) as shop:
        print(f"The shop is open at {shop.url}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            shop.serve_forever()
