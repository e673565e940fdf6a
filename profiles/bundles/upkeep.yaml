description: Keeps a long conversation in shape
plugins: [spill, repeat-reminder, compaction]
