"""Plain words for metrics and series, shared by pages, figures and the command line."""

LABELS = {
    "reward": "Reward",
    "optimum": "Best possible",
    "partners": "Partners per agent",
    "violations": "Hard constraints broken",
    "plays": "Plays spent on the graph",
    "strong_found": "Share of strong constraints found",
    "profit": "Profit",
    "profit_ratio": "Profit as a share of Central's",
    "recent_profit_ratio": "Profit as a share of Central's",
    "profit_share": "Profit as a share of work offered",
    "recent_profit_share": "Profit as a share of work offered",
    "completion": "Share of tokens completed",
    "hops": "Hops per token",
    "peer_links": "Peer links",
    "hierarchy_links": "Hierarchy links",
    "changes": "Relation changes",
    "pairs_evaluated": "Pairs evaluated",
}


def label(name: str, minimise: bool = False) -> str:
    """The words for a column. A problem that is minimised has costs, not rewards."""
    return "Cost (lower is better)" if minimise and name == "reward" else LABELS.get(name, name)


def step_word(model: str) -> str:
    """What one step of a model is called."""
    return "play" if model == "coordination" else "step"
