"""Sends a prompt to an agent over HTTP, and prints its answer as it is written. It needs only the standard library.

    export HQ_URL=$(jg-agent-hq ui --no-open --json | jq -r .result.url) HQ_TOKEN=$(jg-agent-hq http-token)
    python3 run.py review "What does this project do?"

The first argument names the thread, so the same name continues the conversation.
"""

import json
import os
import sys
import urllib.error
import urllib.request


def run(**fields):
    """Yields the name and the data of each event of a turn. Without `stream`, the answer would be one JSON object."""
    request = urllib.request.Request(
        f"{os.environ['HQ_URL']}/api/run",
        data=json.dumps({**fields, "stream": True}).encode(),
        headers={"Authorization": f"Bearer {os.environ['HQ_TOKEN']}", "Content-Type": "application/json"},
    )
    # The gateway is on this machine, and its token must not go to a proxy that the environment names.
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        name = None
        for line in response:
            if line.startswith(b"event: "):
                name = line[7:].decode().strip()
            elif line.startswith(b"data: "):
                yield name, json.loads(line[6:])
                name = None


def main(thread, prompt):
    for name, data in run(thread=thread, prompt=prompt):
        if name == "failure":
            return data["message"]
        if name == "outcome":
            print()
            return None if data["status"] == "completed" else f"The turn's status is {data['status']}."
        if data.get("type") == "item-delta":
            print(data["text"], end="", flush=True)
    return "The connection was lost. The turn may still be running."


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: run.py THREAD PROMPT")
    try:
        sys.exit(main(*sys.argv[1:]))
    except urllib.error.HTTPError as error:
        sys.exit(json.load(error)["error"]["message"])
