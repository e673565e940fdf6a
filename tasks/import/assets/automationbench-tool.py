#!/usr/local/bin/python3 -I
"""Lists the tools of the simulated apps, or calls one: tool NAME '{"argument": "value"}'."""
import json
import socket
import sys

with socket.socket(socket.AF_UNIX) as world:
    world.connect("/run/world.sock")
    world.sendall(json.dumps(sys.argv[1:]).encode() + b"\n")
    is_ok, text = json.load(world.makefile("rb"))
print(text)
sys.exit(0 if is_ok else 1)
