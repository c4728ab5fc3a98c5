"""A script for `exact.py`: read whole-number cost tables, print toulbar2's best assignment."""

import json
import sys


def main() -> None:
    """Print the assignment as JSON on the last line; null if there is none below `top`."""
    import pytoulbar2

    task = json.load(sys.stdin)
    network = pytoulbar2.CFN(ubinit=task["top"])
    for variable, size in enumerate(task["sizes"]):
        network.AddVariable(f"x{variable}", range(size))
    for scope, costs in zip(task["scopes"], task["costs"], strict=True):
        network.AddFunction(scope, costs)
    solution = network.Solve()
    sys.stdout.write("\n" + json.dumps(solution[0] if solution else None) + "\n")


if __name__ == "__main__":
    main()
