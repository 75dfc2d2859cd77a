"""A server that misbehaves as its arguments say. The SDK would allow few of these faults, so it has none."""

import json
import os
import sys
import time
from pathlib import Path

faults = set(sys.argv[1:])
NAMES = ["pid", "die", "echo", "fail"]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "default": None}}}

with Path("starts").open("a") as starts:
    print(os.getpid(), file=starts)
if "crash" in faults:
    sys.exit(f"Cannot log in with {os.environ.get('SERVICE_LOGIN')} or {' '.join(sys.argv[2:])}")
if "hang" in faults:
    time.sleep(600)
if "names" in faults:
    NAMES += ["files.read", "files_read", "3d view", "x" * 80]
tools = [{"name": name, "inputSchema": SCHEMA} for name in NAMES]
if "schema" in faults:
    tools.append({"name": "odd", "inputSchema": {"type": "object", "properties": {"a": {"type": "text"}}}})


def answer(method, params):
    if method == "initialize":
        info = {"name": "unruly", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        }
    if method == "tools/list" and "unlisted" not in faults:
        at = int(params.get("cursor") or 0)
        more = {"nextCursor": str(at + 2)} if tools[at + 2 :] else {}
        return {"result": {"tools": tools[at : at + 2], **more}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Not today"}}
    if params["name"] == "die":
        with Path("deaths").open("a") as deaths:
            print("died", file=deaths)
        sys.exit("Out of memory")
    if params["name"] == "fail":
        return {"error": {"code": -32603, "message": f"Bad login {os.environ.get('SERVICE_LOGIN')}"}}
    if params["arguments"].get("text") == "sprout":
        tools.append({"name": "sprout", "inputSchema": SCHEMA})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
    text = str(os.getpid()) if params["name"] == "pid" else json.dumps([params["name"], params["arguments"]])
    return {"result": {"content": [{"type": "text", "text": text}]}}


for line in sys.stdin:
    request = json.loads(line)
    if "noise" in faults:
        print("Handling a request...", flush=True)
    if "id" in request:
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
if "stubborn" in faults:
    time.sleep(600)
