"""Calls a WildClawBench task's own grade(). Its overall_score is the reward."""
import json
import math
import os
import runpy
import sys

os.chdir("/tmp_workspace")
scores = runpy.run_path("/tests/checks.py")["grade"](transcript=[], workspace_path="/tmp_workspace")
print(json.dumps(scores, default=str))
if any(value for name, value in scores.items() if name.endswith(("judge_error", "llm_error"))):
    sys.exit("The judge failed, so there is no grade.")
numbers = {name: float(value) for name, value in scores.items() if isinstance(value, (int, float)) and math.isfinite(value)}
# The suite's summary takes the mean of a task's scores where it has no overall one.
reward = numbers["overall_score"] if "overall_score" in scores else sum(numbers.values()) / len(numbers)
with open("/logs/verifier/reward.json", "w") as file:
    json.dump({**numbers, "reward": reward}, file)
