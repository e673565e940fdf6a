"""Runs `mini` with more in its system prompt: mini-driver.py INSTRUCTIONS_FILE [ARGUMENT...]"""

import sys
from pathlib import Path

from minisweagent.agents.default import DefaultAgent
from minisweagent.run.mini import app

instructions = Path(sys.argv.pop(1)).read_text().strip()
run = DefaultAgent.run


def run_instructed(self, *args, **variables):
    # As a variable, the text is never read as a template.
    self.config.system_template = self.config.system_template.rstrip() + "\n\n{{ instructions }}"
    return run(self, *args, **variables, instructions=instructions)


DefaultAgent.run = run_instructed
app()
