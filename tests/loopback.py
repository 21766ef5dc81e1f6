"""Servers on loopback that stand in for a platform, a webhook or a mail server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    headers: Any
    body: bytes
    target: str = ""  # the path and the query, as they came


class Answer(NamedTuple):
    status: int = 200
    body: Any = None
    headers: tuple[tuple[str, str], ...] = ()
    cut: bool = False  # hang up in the middle of the body


class Server:
    """Answers by `answer`, except that the nth request gets `faults[n]`, counting from 0."""

    def __init__(self):
        self.requests: list[Request] = []
        self.faults: dict[int, Answer] = {}
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.address = f"127.0.0.1:{self._http.server_port}"
        self.url = f"http://{self.address}"

    def answer(self, request: Request) -> Answer:
        raise NotImplementedError

    def fail_next(self, *answers: Answer, after: int = 0):
        self.faults |= dict(enumerate(answers, start=len(self.requests) + after))

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()


class Webhook(Server):
    """Keeps the JSON messages that it accepts."""

    def __init__(self):
        super().__init__()
        self.messages: list[dict] = []
        self.status = 200
        self.apprise_url = f"json://{self.address}/hook/s3cret"

    def answer(self, request):
        if self.status == 200:
            self.messages.append(json.loads(request.body))
        return Answer(self.status, {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server.owner, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query))
        request = Request(self.command, url.path, query, self.headers, sent, self.path)
        fault = server.faults.get(len(server.requests))
        server.requests.append(request)
        answer = fault or server.answer(request)
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in (("Content-Length", str(len(body))), *answer.headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if answer.cut else body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class MailServer(ThreadingTCPServer):
    """Speaks enough SMTP to take mail. It has no TLS, and knows no password."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _MailHandler)
        self.delivered: list[str] = []
        self.refused: set[str] = set()
        port = self.server_address[1]
        self.apprise_url = f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&from=ghvae@example.com"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 Ready\r\n")
        recipients = []
        for line in self.rfile:
            verb, answer = line[:4].upper(), b"250 OK"
            if verb == b"EHLO":
                answer = b"250-Hello\r\n250 AUTH PLAIN"
            elif verb == b"AUTH":
                answer = b"535 Wrong password"
            elif verb == b"RCPT":
                address = line.decode().partition("<")[2].partition(">")[0]
                if address in self.server.refused:
                    answer = b"550 No such mailbox"
                else:
                    recipients.append(address)
            elif verb == b"DATA":
                self.wfile.write(b"354 Go on\r\n")
                while self.rfile.readline() not in (b".\r\n", b""):
                    pass
                self.server.delivered += recipients
                recipients = []
            elif not verb.isalpha():
                return
            self.wfile.write(answer + b"\r\n")
