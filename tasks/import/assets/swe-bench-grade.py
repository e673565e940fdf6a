"""Resolved when every FAIL_TO_PASS test passed and no PASS_TO_PASS test broke, by SWE-bench 5's rules."""
import json
import os
import sys

from log_parsers import PARSERS

START, END = ">>>>> Start Test Output", ">>>>> End Test Output"
PASSING = ("PASSED", "XFAIL")


def read(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def status_of(test, statuses):
    if test in statuses or test.count("[") <= test.count("]"):
        return statuses.get(test)
    # The data set cuts some names inside their parameters. Such a name stands for all that start so, if they agree.
    found = [status for name, status in statuses.items() if name.startswith(test)]
    return found[0] if len({status in PASSING for status in found}) == 1 else None


def statuses_in(log, parse, exit_code):
    if END not in log:
        return {}
    statuses = parse(log.split(START)[1].split(END)[0]) or parse(log)
    # Tests that exit with a failure and report none did not write this log.
    is_forged = exit_code not in ("", "0") and not {"FAILED", "ERROR"} & set(statuses.values())
    return {} if is_forged else statuses


def main():
    expected = json.loads(read("/tests/expected.json"))
    log = read("/logs/verifier/eval.log")
    if START not in log:
        sys.exit("The tests never started, so there is no grade. See eval.log.")
    exit_code = read("/logs/verifier/exit-code").strip() if os.path.exists("/logs/verifier/exit-code") else ""
    statuses = statuses_in(log, PARSERS[expected["parser"]], exit_code)
    unmet = [test for test in expected["FAIL_TO_PASS"] if status_of(test, statuses) not in PASSING]
    unmet += [test for test in expected["PASS_TO_PASS"] if status_of(test, statuses) not in PASSING + ("SKIPPED",)]
    print("%d tests did not pass: %s" % (len(unmet), json.dumps(unmet[:100])))
    with open("/logs/verifier/reward.json", "w") as file:
        json.dump({"reward": int(not unmet)}, file)


if __name__ == "__main__":
    main()
