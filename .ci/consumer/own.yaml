extends: minimal
plugins:
  ./plugin.ts: { word: hello }
