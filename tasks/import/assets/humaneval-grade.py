"""Runs a HumanEval problem's check. The solution is in another process, which gets arguments and returns plain values."""
import json
import marshal
import os
import signal
import subprocess
import sys
import traceback

# The candidate's own limit is on processor time. This one only ends a solution that sleeps.
WALL_SECONDS = 60


def passes(problem, namespace, solution):
    child = subprocess.Popen(
        [sys.executable, "-I", "/tests/candidate.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )

    def send(value):
        marshal.dump(value, child.stdin)
        child.stdin.flush()

    def candidate(*args, **kwargs):
        send((args, kwargs))
        is_iterator, value = marshal.load(child.stdout)
        return iter(value) if is_iterator else value

    def end(*_):
        os.killpg(child.pid, signal.SIGKILL)

    signal.signal(signal.SIGALRM, end)
    signal.alarm(WALL_SECONDS)
    try:
        send((problem["prompt"], solution, problem["entry_point"]))
        namespace[problem["entry_point"]] = candidate
        namespace["check"](candidate)
        return True
    except Exception:
        traceback.print_exc()
        return False
    finally:
        end()
        child.wait()


def main():
    with open("/tests/problem.json", encoding="utf-8") as file:
        problem = json.load(file)
    # The solution may not read its tests.
    os.remove("/tests/problem.json")
    # Some checks call helpers of the prompt, which must be the problem's own and not the solution's.
    namespace = {}
    exec(problem["prompt"], namespace)
    exec(problem["test"], namespace)

    is_passed = False
    if os.path.isfile("/app/solution.py"):
        with open("/app/solution.py", "rb") as file:
            is_passed = passes(problem, namespace, file.read())
    else:
        print("There is no /app/solution.py.")

    # It outranks a reward.txt that the solution may have written.
    with open("/logs/verifier/.reward", "w") as file:
        json.dump({"reward": int(is_passed)}, file)
    os.replace("/logs/verifier/.reward", "/logs/verifier/reward.json")


main()
