"""A model that knows one plan of three stories, served on loopback in four wire formats.

It builds whichever story the briefing names. Its first try at the second story is wrong, and it
mends that only once a request shows it the gate's output. So an agent finishes only if the
briefing and the refusal both reach the model.
"""

import json
import re
import shlex
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

# What the gate prints for the wrong try.
REFUSAL = "Failed example:"
# What `run` tells an agent whose sandbox keeps it from committing.
CANNOT_COMMIT = "You cannot write to .git"
# A file that is not in the project.
OUTSIDE = "/etc/os-release"
INPUT_TOKENS, OUTPUT_TOKENS = 1200, 80


@dataclass(frozen=True)
class Story:
    id: str
    name: str
    operator: str
    answer: int

    @property
    def path(self) -> str:
        return f"src/{self.name}.py"

    def entry(self, *, passes: bool) -> str:
        """Its line in the plan."""
        test = f"from src.{self.name} import *; assert {self.name}(6, 3) == {self.answer}"
        check = f"python3 -B -c '{test}'"
        return json.dumps({"id": self.id, "title": self.name, "check": check, "passes": passes})

    def source(self, operator: str) -> str:
        example = f'"""\n    >>> {self.name}(6, 3)\n    {self.answer}\n    """'
        return f"def {self.name}(a, b):\n    {example}\n    return a {operator} b\n"


STORIES = [
    Story("US-001", "add", "+", 9),
    Story("US-002", "sub", "-", 3),
    Story("US-003", "mul", "*", 18),
]


def choose(request: str) -> tuple[Story, str] | None:
    """The story of the latest briefing, and the operator to build it with."""
    named = re.findall(r"## Next story\s+(US-\d+)", request)
    for story in STORIES:
        if named[-1:] == [story.id]:
            is_wrong = story is STORIES[1] and REFUSAL not in request
            return story, "%" if is_wrong else story.operator
    return None


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def shell_command(request: str) -> str | None:
    """What an agent with a shell should run next, as the starter prompt describes it."""
    chosen = choose(request)
    if chosen is None:
        return None
    story, operator = chosen
    receipt = f"tried {story.name} with {operator}"
    if receipt in request:
        return None
    finish = f"ralph-git story done {story.id}; git add -A; git commit -qm '{story.id}: done'"
    if CANNOT_COMMIT in request:
        finish = f"sed -i /{story.id}/s/false/true/ prd.json"
    source = shlex.quote(story.source(operator))
    return f"printf %s {source} >{story.path}\n{finish}\necho {shlex.quote(receipt)}"


def guarded_command(request: str) -> str | None:
    """The same, after one try to switch the hooks off."""
    command = shell_command(request)
    return "ralph-git uninstall" if command and "uninstall" not in request else command


def chat(body: Json, request: str) -> list[Json]:
    """OpenAI's chat completions."""
    return chat_with_tools(body, request) if body.get("tools") else chat_with_edits(body, request)


def chat_with_tools(body: Json, request: str) -> list[Json]:
    """For OpenCode. It first reads a file outside the project, which needs a permission."""
    delta: Json = {"role": "assistant", "content": "Done."}
    if command := shell_command(request):
        call = {"name": "bash", "arguments": json.dumps({"command": command, "description": "Work"})}
        if OUTSIDE not in request:
            call = {"name": "read", "arguments": json.dumps({"filePath": OUTSIDE})}
        tool = {"index": 0, "id": f"call{len(request)}", "type": "function", "function": call}
        delta = {"role": "assistant", "tool_calls": [tool]}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if command else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return [{"id": "1", "created": 0, "model": body["model"], "choices": [choice], "usage": usage}]


def chat_with_edits(body: Json, request: str) -> list[Json]:
    """For aider, which edits by search and replace."""
    chosen = choose(request)
    if "SEARCH/REPLACE" not in request or chosen is None:
        text = "Do some arithmetic"
    else:
        story, operator = chosen
        wrong = story.source("%")
        is_mending = "return a % b" in request
        edits = [(story.path, wrong if is_mending else "", story.source(operator))]
        if story.entry(passes=True) not in request:
            end = "\n" if story is STORIES[-1] else ",\n"
            edits.append(
                ("prd.json", story.entry(passes=False) + end, story.entry(passes=True) + end)
            )
        text = "".join(
            f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n\n"
            for path, old, new in edits
        )
    message = {"role": "assistant", "content": text}
    choice = {
        "index": 0,
        "delta" if body.get("stream") else "message": message,
        "finish_reason": "stop",
    }
    return [{"id": "1", "created": 0, "model": body["model"], "choices": [choice]}]


def responses(_body: Json, request: str) -> list[Json]:
    """OpenAI's responses, for Codex."""
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done."}],
    }
    if command := shell_command(request):
        arguments = json.dumps({"cmd": command, "login": False, "yield_time_ms": 30000})
        item = {
            "type": "function_call",
            "call_id": f"call{len(request)}",
            "name": "exec_command",
            "arguments": arguments,
        }
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": {"id": "1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "1", "usage": usage}},
    ]


def messages(body: Json, request: str) -> list[Json]:
    """Anthropic's messages, for Claude Code."""
    command = guarded_command(request) if body.get("tools") else None
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{len(request)}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {
        "id": f"msg_{len(request)}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
    }
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if command else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def generate_content(body: Json, request: str) -> list[Json]:
    """Google's content generation, for Gemini."""
    part: Json = {"text": "Done."}
    if command := guarded_command(request) if body.get("tools") else None:
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS = {
    "/v1/chat/completions": chat,
    "/v1/responses": responses,
    "/v1/messages": messages,
    "/v1beta/models/scripted:streamGenerateContent": generate_content,
}


class Model(ThreadingHTTPServer):
    """Serves from a thread of its own, and keeps the text of every request."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[str] = []
        # All the text of the longest request, with its instructions and its tools.
        self.offers = ""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        answer = FORMATS.get(self.path.partition("?")[0])
        if answer is None:
            self.send_error(404)
            return
        body = json.loads(sent)
        request = "\n".join(strings(body.get("messages") or body.get("contents") or body["input"]))
        self.server.requests.append(request)
        self.server.offers = max(self.server.offers, "\n".join(strings(body)), key=len)
        is_stream = body.get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        for event in answer(body, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            text = json.dumps(event)
            self.wfile.write((f"{name}data: {text}\n\n" if is_stream else text).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Leaves the terminal to the loop."""
