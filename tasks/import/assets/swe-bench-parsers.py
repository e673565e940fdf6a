"""From a test log to a status for each test.

SWE-bench's lists hold the names that its own parsers produced, slips included, so these must cut names in the same places.
"""
import re

STATUSES = ("FAILED", "PASSED", "SKIPPED", "ERROR", "XFAIL")


def is_count(words):
    """As in `SKIPPED [3] file.py:12: reason`, which names no test."""
    return words[0] == "SKIPPED" and re.fullmatch(r"\[\d+\]", words[1])


def pytest(log):
    for line in log.split("\n"):
        words = (line.replace(" - ", " ") if line.startswith("FAILED") else line).split()
        if line.startswith(STATUSES) and len(words) > 1 and not is_count(words):
            yield words[1], words[0]


def pytest_options(log):
    """A parameter that is a path keeps only its last part."""
    for name, status in pytest(log):
        match = re.search(r"(.*?)\[(.*)\]", name)
        if match:
            test, option = match.groups()
            is_path = re.match("/(?!/)", option) and "*" not in option
            name = "%s[%s]" % (test, option[option.rindex("/") :] if is_path else option)
        yield name, status


def pytest_v2(log):
    for coloured in log.split("\n"):
        line = re.sub(r"[\x01-\x1f]", "", re.sub(r"\[\d+m", "", coloured))
        words = (line.partition(" - ")[0] if line.startswith("FAILED") else line).split()
        if len(words) < 2:
            continue
        if line.startswith(STATUSES):
            if not is_count(words):
                yield " ".join(words[1:]), words[0]
        elif line.endswith(STATUSES):
            yield " ".join(words[:-1]), words[-1]


def matplotlib(log):
    return pytest(log.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3"))


def seaborn(log):
    for line in log.split("\n"):
        first, second = (line.split() + [None, None])[:2]
        if second and line.startswith("FAILED"):
            yield second, "FAILED"
        elif second and " PASSED " in line:
            if second == "PASSED":
                yield first, "PASSED"
        elif second and line.startswith("PASSED"):
            yield second, "PASSED"


def sympy(log):
    for file, test in re.findall(r" (.*\.py):(.*) ", log):
        yield "%s:%s" % (file, test), "FAILED"
    for line in map(str.strip, log.split("\n")):
        status = {"E": "ERROR", "F": "FAILED", "ok": "PASSED"}.get(line.rpartition(" ")[2])
        if status and line.startswith("test_"):
            yield line.split()[0], status


DJANGO_VERSION_TEST = "--version is equivalent to version"
DJANGO_INTERRUPTED = [
    r"Testing against Django installed in [\s\S]*? silenced\)\.",
    r"Internal Server Error: /.*/",
    r"System check identified no issues \(0 silenced\)",
]


def django(log):
    started = None
    for line in map(str.strip, log.split("\n")):
        if DJANGO_VERSION_TEST in line:
            yield DJANGO_VERSION_TEST, "PASSED"
        if " ... " in line:
            started = line.partition(" ... ")[0]
        if line.endswith((" ... ok", " ... OK", " ...  OK")):
            line = re.sub(r"^Applying sites\.0002_alter_domain_unique\.\.\.(?=test_no_migrations)", "", line)
            yield line.rpartition(" ... ")[0], "PASSED"
        if " ... skipped" in line:
            yield line.partition(" ... skipped")[0], "SKIPPED"
        for word, status in (("FAIL", "FAILED"), ("ERROR", "ERROR")):
            if line.endswith(" ... " + word):
                yield line.partition(" ... " + word)[0], status
            if line.startswith(word + ":") and len(line.split()) > 1:
                yield line.split()[1], status
        # A test that prints puts its verdict on a later line.
        if line.startswith("ok") and started is not None:
            yield started, "PASSED"
    for noise in DJANGO_INTERRUPTED:
        for name in re.findall(r"^(.*?)\s\.\.\.\s%s\nok$" % noise, log, re.MULTILINE):
            yield name, "PASSED"


PARSERS = {
    parser.__name__: lambda log, parser=parser: dict(parser(log))
    for parser in (pytest, pytest_options, pytest_v2, matplotlib, seaborn, sympy, django)
}
