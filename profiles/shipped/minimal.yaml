description: A shell, an editor and a one-sentence system prompt
bundles: [terminal]
