description: One tool, whose TypeScript calls the tools of standard
extends: standard
plugins: [code-mode]
