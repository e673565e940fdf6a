// Rows from before SWE-bench 5 carry no script and name no parser. These are what its 4.1 harness ran for them.
import { quote } from "../../sandbox/quote.ts";

const PARSERS = ["pytest", "pytest_options", "pytest_v2", "django", "seaborn", "sympy", "matplotlib"];

/** By the last part of a repository's name, or of the `log_parser` that is named after it. */
const PARSER_OF: Record<string, string> = {
  ...Object.fromEntries(PARSERS.map((name) => [name, name])),
  ...Object.fromEntries(
    ["astroid", "flask", "marshmallow", "pvlib", "pyvista", "sqlfluff", "xarray"].map((it) => [it, "pytest"]),
  ),
  ...{ pydicom: "pytest_options", requests: "pytest_options", pylint: "pytest_options" },
  ...{ astropy: "pytest_v2", scikit: "pytest_v2", sphinx: "pytest_v2" },
};

export function parserOf(repo: string, named: string | null | undefined): string | undefined {
  const key = named ? named.replace(/^parse_log_/, "") : (/\/([^-]+)/.exec(repo)?.[1] ?? "");
  return Object.hasOwn(PARSER_OF, key) ? PARSER_OF[key] : named ? undefined : "pytest";
}

export function isKnownRepo(repo: string): boolean {
  return Object.hasOwn(PARSER_OF, /\/([^-]+)/.exec(repo)?.[1] ?? "");
}

interface Commands {
  setUp?: string;
  install?: string;
  test?: string;
}

const PIP = "python -m pip install";
const LOCALE = "export LANG=en_US.UTF-8 LANGUAGE=en_US:en LC_ALL=en_US.UTF-8";

function commandsOf(repo: string, version: string): Commands {
  const is = (pattern: RegExp): boolean => pattern.test(version);
  switch (repo) {
    case "astropy/astropy":
      return {
        install: `${PIP} -e .[test] --verbose`,
        ...(is(/^[01]\./) && { test: "pytest -rA -vv -o console_output_style=classic --tb=no" }),
      };
    case "django/django":
      return {
        test: `./tests/runtests.py --verbosity 2${is(/^1\.9$/) ? "" : " --settings=test_sqlite --parallel 1"}`,
        ...(is(/^[12]\./) && { install: "python setup.py install" }),
        ...(is(/^(1\.([7-9]|1\d)|2\.)/) && { setUp: `${LOCALE} PYTHONIOENCODING=utf8` }),
        ...(is(/^3\./) && { setUp: `sed -i '/en_US.UTF-8/s/^# //g' /etc/locale.gen && locale-gen; ${LOCALE}` }),
      };
    case "matplotlib/matplotlib":
      if (is(/^[12]\./)) return { install: "python setup.py build; python setup.py install" };
      return is(/^3\.[89]$/) ? { install: `${PIP} --no-build-isolation -e '.[dev]'` } : {};
    case "marshmallow-code/marshmallow":
      return { install: `${PIP} -e '.[dev]'` };
    case "mwaskom/seaborn":
      return { test: "pytest --no-header -rA", ...(!is(/^0\.11$/) && { install: `${PIP} -e .[dev]` }) };
    case "psf/requests":
      return { install: `${PIP} .` };
    case "pvlib/pvlib-python":
      return { install: `${PIP} -e .[all]` };
    case "scikit-learn/scikit-learn":
      return { install: `${PIP} -v --no-use-pep517 --no-build-isolation -e .` };
    case "sphinx-doc/sphinx":
      return { install: `${PIP} -e .[test]`, test: "tox --current-env -epy39 -v --" };
    case "sympy/sympy":
      return { test: "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose" };
    default:
      return {};
  }
}

export const START_MARK = ">>>>> Start Test Output";
export const END_MARK = ">>>>> End Test Output";

export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(/^diff --git a\/.* b\/(.*)$/gm)].map(([, path = ""]) => path);
}

export function evalScript(row: { repo: string; version: string; base_commit: string; test_patch: string }): string {
  const { setUp, install = `${PIP} -e .`, test = "pytest -rA" } = commandsOf(row.repo, row.version);
  const files = patchedFiles(row.test_patch);
  const targets = files
    .filter((path) => !/(\.(json|png|txt|md|jpe?g|pkl|ya?ml|toml)|csv)$/.test(path))
    .map((path) => (row.repo === "django/django" ? path.replace(/^tests\/|\.py$/g, "").replaceAll("/", ".") : path));
  return [
    "#!/bin/bash",
    "source /opt/miniconda3/bin/activate",
    "conda activate testbed",
    "set -x",
    "cd /testbed",
    ...(setUp ? [setUp] : []),
    install,
    // A file that the test patch adds is not in the base commit, and must be gone for the patch to apply.
    `for file in ${quote(...files)}; do git checkout ${row.base_commit} -- "$file" || rm -rf -- "$file"; done`,
    "git apply -v /tests/test.patch",
    `: '${START_MARK}'`,
    `${test} ${quote(...targets)}`,
    `: '${END_MARK}'`,
    "",
  ].join("\n");
}
