"""A script for `branch_and_bound.py`: read cost tables, and print toulbar2's best assignment.

The search holds Python's global interpreter lock, so it runs in a child process. This script kills
the child as soon as standard input closes, which also happens when Coordlab is killed.
"""

import json
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any


def search(task: dict[str, Any]) -> None:
    """Print the assignment as JSON on the last line; null if there is none below the bound."""
    import pytoulbar2

    network = pytoulbar2.CFN(ubinit=task["bound"])
    for variable, size in enumerate(task["sizes"]):
        network.AddVariable(f"x{variable}", range(size))
    for scope, costs in zip(task["scopes"], task["costs"], strict=True):
        network.AddFunction(scope, costs)
    solution = network.Solve()
    sys.stdout.write("\n" + json.dumps(solution[0] if solution else None) + "\n")


def main() -> None:
    """Run the search, and exit with its status."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    child = multiprocessing.Process(target=search, args=(json.loads(input()),))
    child.start()

    def stop_when_input_closes() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.kill()

    threading.Thread(target=stop_when_input_closes, daemon=True).start()
    child.join()
    sys.exit(child.exitcode)


if __name__ == "__main__":
    main()
