"""The benchmark's task for Inspect. Run as a script, it prints the samples of the log that it is given."""

import json
import sys

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log_sample_summaries
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState
from inspect_ai.tool import bash
from inspect_ai.util import sandbox


@scorer(metrics=[mean()])
def succeeds(command: str) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=int((await sandbox().exec(["bash", "-c", command])).success))

    return score


@task
def steps(instruction: str, check: str, trials: int, compose: str) -> Task:
    return Task(
        dataset=[Sample(input=instruction) for _ in range(trials)],
        solver=react(tools=[bash()], submit=False),
        scorer=succeeds(check),
        sandbox=("docker", compose),
    )


if __name__ == "__main__":
    samples = read_eval_log_sample_summaries(sys.argv[1])
    print(json.dumps([sample.model_dump(mode="json", include={"scores", "started_at", "error"}) for sample in samples]))
