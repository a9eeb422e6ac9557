"""A scripted server of OpenAI's protocol on loopback, and a tiny model for a real llama-server."""

import io
import json
import select
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import numpy as np
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from tests.support.bundles import ENGLISH, GERMAN
from tests.support.loopback import LoopbackServer


@dataclass
class Reply:
    text: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    hang: bool = False  # until the client leaves


class ScriptedLargeModel(LoopbackServer):
    """`answer` gets the last message of a chat, or the prompt of a completion."""

    def __init__(self) -> None:
        super().__init__(_Handler)
        self.answer: Callable[[str], str | Reply] = str
        self.calls: list[dict[str, Any]] = []  # each with its "path" and "key"
        self.in_flight = self.most_in_flight = 0
        self.counting = threading.Lock()

    def ref(self, options: str = "") -> str:
        return f"openai:http://127.0.0.1:{self.server_port}/v1?{options}#big"


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedLargeModel

    def do_POST(self) -> None:
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.calls.append({**body, "path": self.path, "key": self.headers["Authorization"]})
        with server.counting:
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        reply = server.answer(body.get("prompt") or body["messages"][-1]["content"])
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if reply.hang:
            select.select([self.connection], [], [], 120)
        with server.counting:
            server.in_flight -= 1
        said = {"text": reply.text} if "prompt" in body else {"message": {"content": reply.text}}
        content = json.dumps({"choices": [{**said, "finish_reason": reply.finish_reason}]}).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(content)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


def write_random_llama(path: Path) -> Path:
    """Write a GGUF file of one random layer, which babbles until it is cut off."""
    import gguf

    proto = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(ENGLISH + GERMAN),
        model_writer=proto,
        model_type="bpe",
        vocab_size=416,
        byte_fallback=True,
        minloglevel=2,
    )
    pieces, width = SentencePieceProcessor(model_proto=proto.getvalue()), 32
    ids = range(len(pieces))
    kinds = [
        2 if n == 0 else 3 if pieces.is_control(n) else 6 if pieces.is_byte(n) else 1 for n in ids
    ]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list([pieces.id_to_piece(n) for n in ids])
    writer.add_token_scores([pieces.get_score(n) for n in ids])
    writer.add_token_types(kinds)
    normal = np.random.default_rng(0).standard_normal
    writer.add_tensor("token_embd.weight", normal((len(ids), width), np.float32))
    output = normal((len(ids), width), np.float32)
    output[np.array(kinds) != 1] = 0  # so that it writes neither an end mark nor a stray byte
    writer.add_tensor("output.weight", output)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", normal((width, width), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
