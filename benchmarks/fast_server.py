"""A chat server on loopback that costs next to nothing. It gives every request one reply, after a fixed delay.

It prints its port, and ends when its standard input closes.
"""

import asyncio
import json
import re
import sys
from typing import Any

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def _token(text: str, logprob: float) -> dict[str, Any]:
    return {"token": text, "logprob": logprob, "bytes": list(text.encode())}


def _response() -> bytes:
    """As vLLM words it: a letter and the end of the turn, each with its 20 likeliest tokens."""
    top = [
        _token(text, -0.3141592653589793 * rank) for rank, text in enumerate("BACDE答根选这正该以本此题在中患对首", 1)
    ]
    tokens = [_token(text, -0.3141592653589793) | {"top_logprobs": top} for text in ("B", "<|im_end|>")]
    choice = {
        "message": {"role": "assistant", "content": "B"},
        "logprobs": {"content": tokens},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 120, "completion_tokens": 2, "total_tokens": 122}
    body = json.dumps({"object": "chat.completion", "choices": [choice], "usage": usage}, ensure_ascii=False).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


class Connection(asyncio.Protocol):
    def __init__(self, response: bytes, delay: float) -> None:
        self._response, self._delay = response, delay
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, is_whole, body = self._received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if is_whole and length and len(body) >= int(length[1]):
            self._received = b""
            asyncio.get_running_loop().call_later(self._delay, self._transport.write, self._response)


async def serve(delay: float) -> None:
    response = _response()
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Connection(response, delay), "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
