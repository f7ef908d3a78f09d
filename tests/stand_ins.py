"""Loopback stand-ins for outside services: a chat-completions server, and the Hugging Face hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class _StandIn:
    def __enter__(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, payload, headers = owner.respond(self.path, json.loads(body or "null"), self.headers)
                if callable(payload):  # it writes the whole answer itself
                    payload(self.wfile)
                    return
                content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Type": "application/json",
                    "Content-Length": len(content),
                    **headers,
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(content)

            do_GET = do_POST = do_HEAD = handle_any

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # a client that was killed on purpose
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class ChatServer(_StandIn):
    """`answer(prompt)` gives the text, or (text, finish reason). `interfere(body)` may give an HTTP error instead.

    Once `count(body, text)` gives a reply's input and output tokens, they are reported, and added to `bills`.
    """

    def __init__(self):
        self.requests, self.headers, self.paths, self.bills = [], [], [], []
        self.count = lambda body, text: None
        self.answer = lambda prompt: "ABCDE"[hashlib.md5(prompt.encode()).digest()[0] % 5]
        self.interfere = lambda body: None

    def entry(self, key="served", settings=""):
        return f'[models.{key}]\nname = "{key}"\nengine = "openai"\nbase_url = "{self.url}/v1"\n{settings}\n'

    def respond(self, path, body, headers):
        self.requests.append(body)
        self.headers.append(headers)
        self.paths.append(path)
        if refusal := self.interfere(body):
            return refusal
        answer = self.answer(body["messages"][-1]["content"])
        text, finish = answer if isinstance(answer, tuple) else (answer, "stop")
        top = [{"token": "?", "logprob": -4.0}, {"token": text[:1], "logprob": -0.1}]
        logprobs = (
            {"content": [{"token": text[:1], "logprob": -0.1, "top_logprobs": top}]} if body.get("logprobs") else None
        )
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": finish,
            "logprobs": logprobs,
        }
        whole = {"object": "chat.completion", "choices": [choice]}
        if counts := self.count(body, text):
            self.bills.append(counts)
            whole["usage"] = {"prompt_tokens": counts[0], "completion_tokens": counts[1], "total_tokens": sum(counts)}
        return 200, whole, {}

    def billed(self):
        """Its own count of all input and all output."""
        return tuple(sum(bill[side] for bill in self.bills) for side in (0, 1))


class Hub(_StandIn):
    def __init__(self):
        self.models, self.dataset_files = {}, {}

    def add(self, name, billions, sha="a", pipeline="text-generation"):
        size = {"parameters": {"BF16": int(billions * 1e9)}, "total": int(billions * 1e9)}
        self.models[name] = {"id": name, "sha": sha * 40, "safetensors": size, "pipeline_tag": pipeline}

    def respond(self, path, body, headers):
        url = urlsplit(path)
        route = unquote(url.path)
        if route == "/api/models":
            author = parse_qs(url.query)["author"][0]
            return 200, [model for name, model in self.models.items() if name.startswith(f"{author}/")], {}
        if model := self.models.get(route.removeprefix("/api/models/")):
            return 200, model, {}
        if route.startswith("/api/datasets/lab/bank"):
            return (
                200,
                {"id": "lab/bank", "sha": "d" * 40, "siblings": [{"rfilename": name} for name in self.dataset_files]},
                {},
            )
        if content := self.dataset_files.get(route.removeprefix(f"/datasets/lab/bank/resolve/{'d' * 40}/")):
            return 200, content, {"X-Repo-Commit": "d" * 40, "ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
        return 404, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}
