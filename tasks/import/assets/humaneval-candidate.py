"""Loads a solution, and answers calls to its function until its input ends."""
import marshal
import numbers
import os
import resource
import subprocess
from collections.abc import Iterator

# HumanEval allows 3 s. Counting processor time keeps the verdict the same on a busy machine.
CPU_SECONDS = 3


def plain(value):
    """The built-in value that an object holds. One that only claims to equal everything has none."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(plain(item) for item in value)
    if isinstance(value, str):
        return "".join(value)
    for kind, base in ((bytes, bytes), (numbers.Integral, int), (complex, complex), (numbers.Number, float)):
        if isinstance(value, kind):
            return base(value)
    raise TypeError("the function returned a %s" % type(value).__name__)


def main():
    calls, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    prompt, solution, entry_point = marshal.load(calls)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    # As in HumanEval's own runner, a solution starts no process.
    os.fork = os.forkpty = os.system = os.posix_spawn = os.posix_spawnp = os.kill = os.killpg = subprocess.Popen = None

    namespace = {}
    exec(prompt, namespace)
    exec(compile(solution, "solution.py", "exec"), namespace)
    while calls.peek(1):
        args, kwargs = marshal.load(calls)
        value = namespace[entry_point](*args, **kwargs)
        is_iterator = isinstance(value, Iterator)
        marshal.dump((is_iterator, plain(list(value) if is_iterator else value)), results)
        results.flush()


main()
