description: What the repository tells an agent
plugins: [instruction-files, skills]
