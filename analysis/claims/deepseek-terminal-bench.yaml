score: 87.9
source: DeepSeek's figure for V4-Pro-0813, as quoted in articles on its release
suite:
  name: Terminal-Bench
  version: "2.1"
  size: 89
  path: terminal-bench@2.1
  names_sha256: 3778b86071c74c8a342222cfff41089916adb5c7338d1afa69f42c9cae21fe3e
model: deepseek/deepseek-v4-pro
model_since: 2026-08-13
harness: dsh
profile: minimal
sampling: { effort: max, temperature: 1.0, top_p: 0.95 }
note: The task names are those of 2.0, which 2.1 revises, so they do not tell the two versions apart.
