description: The harness as it ships
bundles: [coding, context, planning, upkeep]
plugins: [subagent]
