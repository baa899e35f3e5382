"""A sweep on two cores against one, as whole commands, start-up included."""

import json
import subprocess
import sys

from tests.benchmarks.harness import Result, format_duration, measure_min_times

SWEEPS = {
    "24 runs of 20M steps, lake 8x8": "lake/gym-8x8 --learner q-learning,sarsa --alpha 0.02,0.1"
    " --steps 20M --seeds 6",
    "200 runs of 20k steps, lake": "lake --learner q-learning,sarsa --alpha 0.1,0.2,0.3,0.4,0.5"
    " --epsilon 0.1,0.2 --steps 20k --seeds 10",
    "8 runs of 100k steps, Cart-Pole": "classic/cartpole --alpha 0.1,0.2 --steps 100k --seeds 4",
}


def run_benchmarks():
    warm_up = "sweep lake/gym-8x8 --learner q-learning,sarsa --steps 2M --seeds 1 --workers 1"
    subprocess.check_output([sys.executable, "-m", "playground", *warm_up.split()])
    for job, arguments in SWEEPS.items():
        summaries = []

        def run_sweep(workers, arguments=arguments, summaries=summaries):
            command = [sys.executable, "-m", "playground", "sweep", *arguments.split(), "--json"]
            process = subprocess.run(
                [*command, "--workers", workers], capture_output=True, check=True
            )
            summaries.append(json.loads(process.stdout)["summary"])

        two, one = measure_min_times(lambda: run_sweep("2"), lambda: run_sweep("1"), rounds=1)
        assert all(summary == summaries[0] for summary in summaries), "the results differ"
        yield Result(
            f"{job}, 2 cores",
            format_duration(two),
            f"1 core: {format_duration(one)}",
            f"{one / two:.1f}x",
        )
