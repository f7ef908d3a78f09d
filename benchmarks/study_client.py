"""A simulated practitioner, who talks to the study app as a browser without scripts does."""

import http.client
import re
from urllib.parse import urlencode


class Client:
    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self.cookies: dict[str, str] = {}
        self.page = ""

    def request(self, path: str, fields: dict | None = None, **headers: str) -> int:
        """GET, or with fields POST. Redirects are not followed."""
        headers |= {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        body = None if fields is None else urlencode(fields, doseq=True)
        try:
            self._connection.request(
                "GET" if body is None else "POST",
                path,
                body,
                headers | {"Content-Type": "application/x-www-form-urlencoded"},
            )
            response = self._connection.getresponse()
            self.page = response.read().decode() or self.page
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise
        self.cookies |= dict(
            cookie.partition(";")[0].split("=", 1) for cookie in response.headers.get_all("set-cookie", [])
        )
        return response.status

    def field(self, name: str) -> str | None:
        found = re.search(rf'name="{name}" value="([^"]*)"', self.page)
        return found and found[1]

    def sign_in(self, code: str) -> int:
        self.request("/signin")
        status = self.request("/signin", {"code": code, "form_token": self.field("form_token")})
        if status == 303:
            self.request("/")
        return status

    def form(self, **fields: object) -> dict:
        whole = {"answer": "A", "domains": ["其他"], "difficulty": 3, "action": "answer"}
        return {"form_token": self.field("form_token"), "item": self.field("item")} | whole | fields
