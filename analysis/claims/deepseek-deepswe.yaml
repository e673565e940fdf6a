score: 62.7
source: DeepSeek's figure for V4-Pro-0813, as quoted in articles on its release
suite:
  name: DeepSWE
  size: 113
  path: deep-swe@1.1
  names_sha256: ec3ca665c98d37555cba3ab8eaa13b70365811a9e2b9327d6664ff5e7046f8c7
model: deepseek/deepseek-v4-pro
model_since: 2026-08-13
harness: dsh
profile: minimal
sampling: { effort: max, temperature: 1.0, top_p: 0.95 }
note: The source names no version of the suite. The size and the task names are those of 1.1.
