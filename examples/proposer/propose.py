"""A proposer: send the brief on standard input to a chat model, and print its answer.

It speaks the chat-completions protocol of llama.cpp, Ollama, vLLM and most hosted models. A key, if
the server wants one, is read from the variable PROPOSER_KEY.
"""

import argparse
import json
import os
import sys
from urllib.error import URLError
from urllib.request import Request, urlopen

ROLE = (
    "You write fast OpenCL C. Answer with one complete kernel in a block of C, and with a block of "
    "YAML only if it needs another launch. If a verdict follows the brief, mend what it names."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True, help="up to /chat/completions, which is added")
    parser.add_argument("--model", default="default")
    parser.add_argument("--max-tokens", type=int, default=4096)
    options = parser.parse_args()
    messages = [{"role": "system", "content": ROLE}, {"role": "user", "content": sys.stdin.read()}]
    body = {
        "model": options.model,
        "messages": messages,
        "max_tokens": options.max_tokens,
        "seed": int(os.environ.get("TUNESMITH_ROUND", "0")),
    }
    url = f"{options.url.rstrip('/')}/chat/completions"
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if key := os.environ.get("PROPOSER_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urlopen(request) as response:
            print(json.load(response)["choices"][0]["message"]["content"])
    except URLError as error:
        sys.exit(f"{url}: {error}")


if __name__ == "__main__":
    main()
