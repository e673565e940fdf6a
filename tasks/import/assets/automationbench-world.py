"""Holds one AutomationBench task's apps in memory, behind the suite's `api` tools. The package's own code does the work."""
import copy
import inspect
import json
import os
import socket
import socketserver
import struct
import threading

from automationbench.rubric import partial_credit, task_completed_correctly
from automationbench.runner import compute_allowed_services, strip_none_values
from automationbench.schema.world import WorldState
from automationbench.tools.api import API_TOOLS

SOCKET = "/run/world.sock"
MAX_CALL_BYTES = 2**22
TOOLS = {tool.__name__: tool for tool in API_TOOLS}

with open("/opt/world/info.json", encoding="utf-8") as file:
    info = json.load(file)
initial = strip_none_values(info["initial_state"])
info["assertions"] = strip_none_values(info["assertions"])
world = WorldState(**initial)
world.meta.allowed_services = compute_allowed_services(initial, info["assertions"], info.get("zapier_tools", []))
state = {"world": world, "info": info, "initial_state": copy.deepcopy(initial)}
one_at_a_time = threading.Lock()


def describe(tool):
    parameters = [str(it) for name, it in inspect.signature(tool).parameters.items() if name != "world"]
    return "%s(%s)\n%s" % (tool.__name__, ", ".join(parameters), inspect.getdoc(tool))


def answer(words, uid):
    if not words:
        return "\n\n".join(map(describe, TOOLS.values()))
    if words == ["--grade"] and uid == 0:
        share = partial_credit(state)
        return json.dumps({"reward": task_completed_correctly(state), "partial_credit": share})
    if words[0] not in TOOLS:
        raise ValueError("there is no such tool. The tools are " + ", ".join(TOOLS))
    tool = TOOLS[words[0]]
    # The suite's runner takes {} for an argument that was left out.
    arguments = {name: it for name, it in json.loads("".join(words[1:]) or "{}").items() if it != {}}
    if "world" in inspect.signature(tool).parameters:
        arguments["world"] = world
    return str(tool(**arguments))


class Call(socketserver.StreamRequestHandler):
    def handle(self):
        _, uid, _ = struct.unpack("3i", self.request.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        try:
            words = json.loads(self.rfile.readline(MAX_CALL_BYTES))
            with one_at_a_time:
                reply = [True, answer(words, uid)]
        except Exception as error:
            reply = [False, "%s: %s" % (type(error).__name__, error)]
        self.wfile.write(json.dumps(reply).encode())


server = socketserver.ThreadingUnixStreamServer(SOCKET, Call)
os.chmod(SOCKET, 0o666)
# The command returns once the apps are ready, and they go on in the background.
if os.fork() == 0:
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    server.serve_forever()
os._exit(0)
