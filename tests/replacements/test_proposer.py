"""A proposer's rounds, through the real workflow. The proposer prints answers from a list."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from subprocess import run

import pytest
from projects import HOLD_UP, ROOT, Project

from tunesmith.authoring.answers import ask, submission_in
from tunesmith.errors import InputError, TunesmithError
from tunesmith.settings.proposer import ProposerSettings

HEAD = "__kernel void twice(__global const float* x, __global float* y)"
SLOW = f"""{HOLD_UP}{HEAD} {{
  const float sum = x[get_global_id(0)];
  HOLD_UP(3000);
  y[get_global_id(0)] = 2 * sum;
}}"""
RIGHT = f"{HEAD} {{ y[get_global_id(0)] = doubled(x[get_global_id(0)]); }}"
HELPER = "float doubled(float x) { return x + x; }"
ANSWERS = [
    f"Sure!\n```c\n{HEAD} {{ y[get_global_id(0)] = 3 * x[get_global_id(0)]; }}\n```",
    f"Sorry. First a helper:\n```c\n{HELPER}\n```\nThen:\n```opencl\n{RIGHT}\n```\nDone.",
]
PROPOSER = """import json, os, sys
number = int(os.environ["TUNESMITH_ROUND"])
open(f"asked-{len(os.listdir('.'))}-{number}.md", "w").write(sys.stdin.read())
print(json.load(open("answers.json"))[number - 1])
"""


@pytest.mark.slow
def test_each_verdict_is_fed_back_and_kept_and_nothing_is_asked_twice(tmp_path):
    settings = {"command": f"{sys.executable} propose.py", "rounds": 1}
    project = Project(tmp_path, proposer=settings)
    project.add_kernel("twice", SLOW, arguments={"x": {"count": "n"}, "y": {"count": "n"}})
    project.write("propose.py", PROPOSER)
    project.write("answers.json", json.dumps(ANSWERS))
    project.run("results/corpus/mine.db")
    project.configure(proposer=settings | {"rounds": 2})
    project.run("results/tuning/cpu/mine.db")

    first, second = sorted(tmp_path.glob("asked-*"), key=lambda path: path.stem[-1])
    assert "const float sum" in first.read_text()
    assert "where the original gives" in second.read_text()
    assert "3 * x[" in second.read_text()
    kept = "SELECT round, accepted, status, trim(answer, x'0a') FROM proposals"
    assert project.query(kept, database="results/corpus/mine.db") == [
        (1, 0, "wrong", ANSWERS[0]),
        (2, 1, "ok", ANSWERS[1]),
    ]
    assert project.winner("twice")["REPLACEMENT"].endswith("-2.cl")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("I cannot help with that.", "has no kernel `twice`"),
        ("```c\n__kernel void other() {}\n```", "has no kernel `twice`"),
        (f"```c\n{HEAD} {{ y[0] =", "is cut off"),
        (f"{RIGHT}\n```yaml\ntolerance: {{relative: 9}}\n```", "only the user may waive"),
        (f"{RIGHT}\n```YAML\nfinite: true\n```", "only the user may waive"),
        (f"{RIGHT}\n```yaml\nkernel: other\n```", "the brief is for `twice`"),
    ],
)
def test_an_answer_without_a_candidate_says_why(tmp_path, answer, cause):
    with pytest.raises(InputError, match=cause):
        submission_in(answer, "twice", tmp_path / "twice-1")


def test_an_answer_may_be_a_spec_alone(tmp_path):
    submission = submission_in("Try:\n```yaml\nlocal: 64\n```", "twice", tmp_path / "twice-1")
    assert (submission.text, submission.kernels) == ("", ["twice"])


@pytest.mark.parametrize(("command", "cause"), [("exit 3", "status 3"), ("sleep 60", "no answer")])
def test_a_proposer_that_fails_stops_the_run(command, cause):
    with pytest.raises(TunesmithError, match=cause):
        ask(ProposerSettings(command=command, seconds=0.5), "brief", "twice", 1)


def test_the_example_speaks_to_a_chat_server():
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            words = f"{self.path} {self.headers['Authorization']} {body['messages'][-1]['content']}"
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": words}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        command = [sys.executable, ROOT / "examples/proposer/propose.py", "--url", url]
        done = run(
            command, input="brief", text=True, capture_output=True, env={"PROPOSER_KEY": "k"}
        )
    assert done.stdout == "/v1/chat/completions Bearer k brief\n"
