// How each language of Aider's polyglot benchmark is built and tested.

export interface Language {
  name: string;
  /** The Dockerfile's lines before the exercise is copied in, which all exercises share, and those after. */
  base: string[];
  after?: string[];
  /** Aider's commands, run in the exercise's folder. */
  test: string;
  /** Succeeds if the output, in `$log`, shows that the tests ran to their end. An exit code of 0 alone does not. */
  proof: string;
}

const JS_PACKAGES =
  "jest@29.7.0 babel-jest@29.6.4 @babel/core@7.25.2 @exercism/babel-preset-javascript@0.2.1 core-js@3.37.1";
const RESOLVE_ALL =
  "allprojects { tasks.register('fetch') { doLast { configurations.findAll { it.canBeResolved }*.resolve() } } }";

/** By the extension of an exercise's test files, which is how Aider tells. */
export const LANGUAGES: Record<string, Language> = {
  ".py": {
    name: "python",
    base: ["FROM python:3.11-slim-bookworm", "RUN pip install --no-cache-dir pytest==8.4.1"],
    test: "pytest",
    proof: `tail -n 1 "$log" | grep -Eq '^=+ [0-9]+ passed(, [0-9]+ warnings?)? in '`,
  },
  ".go": {
    name: "go",
    base: ["FROM golang:1.21-bookworm", "RUN go build testing && go vet testing"],
    test: "go test -v ./...",
    proof: `grep -q '^--- PASS' "$log" && grep -qx PASS "$log"`,
  },
  ".rs": {
    name: "rust",
    base: ["FROM rust:1-bookworm"],
    after: ["RUN cargo fetch"],
    test: "cargo test --offline -- --include-ignored",
    proof: `[[ $(grep -Ec '^running [0-9]+ tests?$' "$log") == $(grep -c '^test result: ok' "$log") ]] && grep -q '^test result: ok. [1-9]' "$log"`,
  },
  ".js": {
    name: "javascript",
    base: ["FROM node:20-bookworm", "WORKDIR /app", `RUN npm install --no-audit --no-fund ${JS_PACKAGES}`],
    test: String.raw`sed -i "s/\bxtest(/test(/g" *.spec.js && npm run test`,
    proof: `grep -Eq '^Tests: .*[0-9] passed' "$log"`,
  },
  ".cpp": {
    name: "cpp",
    base: [
      "FROM buildpack-deps:bookworm",
      "RUN apt-get update && apt-get install -y --no-install-recommends cmake libboost-date-time-dev libtbb-dev",
    ],
    test: 'mkdir -p build && cd build && cmake -DEXERCISM_RUN_ALL_TESTS=1 -G "Unix Makefiles" .. && make',
    proof: `grep -q '^All tests passed' "$log"`,
  },
  ".java": {
    name: "java",
    // The image's own Gradle home is a volume, which would lose what the build fetched.
    base: [
      "FROM gradle:8.7-jdk21",
      "ENV GRADLE_USER_HOME=/opt/gradle-home",
      `RUN echo "${RESOLVE_ALL}" >/opt/fetch.gradle`,
    ],
    after: ["RUN gradle --no-daemon --init-script /opt/fetch.gradle fetch"],
    test: String.raw`find src/test -name "*.java" -exec sed -Ezi "s/@Disabled\([^)]*\)\s*\n//g" {} + && gradle --offline --no-daemon test`,
    proof: `grep -q ' PASSED$' "$log"`,
  },
};
