"""Gives standard input to the agent of openJiuwen's command line as one message, and answers what it asks."""

import asyncio
import os
import signal
import sys

import openjiuwen.harness.cli.cli  # Sets up its logging.
from openjiuwen.core.session import InteractiveInput
from openjiuwen.harness.cli.agent.config import load_config
from openjiuwen.harness.cli.agent.factory import create_backend
from openjiuwen.harness.cli.ui.renderer import render_stream
from rich.console import Console

NO_USER = "Nobody is here to answer. Decide for yourself."


def answer(request):
    if getattr(request, "tool_name", "") != "ask_user":
        return {"approved": True, "feedback": "", "auto_confirm": False}
    if questions := getattr(request, "questions", None):
        return {"answers": {question.get("question", ""): NO_USER for question in questions}}
    return {"answer": NO_USER}


async def main(workdir):
    config = load_config()
    config.cwd = workdir
    backend = create_backend(config)
    await backend.start()
    # The prompt names the work directory, but the tools would start in the agent's folder of notes.
    backend.agent.deep_config.cwd = workdir
    message = sys.stdin.buffer.read().decode()
    while pending := (await render_stream(backend.run_streaming(message), Console())).pending_interactions:
        message = InteractiveInput()
        for interaction in pending:
            message.update(interaction.interaction_id, answer(interaction.request))
    # It never finishes stopping once it has MCP servers, so it says that it is done, and stays.
    os.kill(os.getppid(), signal.SIGUSR1)
    await asyncio.Future()


asyncio.run(main(sys.argv[1]))
