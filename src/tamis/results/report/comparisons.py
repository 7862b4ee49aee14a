"""What the terminal and the page say of a comparison of methods."""

from collections import Counter

from tamis.results.record import ComparisonRecord, Contender
from tamis.results.report.wording import few, joined, score


def agreement(methods: list[Contender]) -> list[str]:
    """The columns that any method chose: those of most methods first, then the best method's."""
    votes = Counter(name for entry in methods for name in entry["features"])
    return [name for name, _ in votes.most_common()]


def ties(record: ComparisonRecord) -> list[str]:
    """The methods whose scores cannot be told from the best one's."""
    best, *others = record["methods"]

    def tied(entry: Contender) -> bool:
        """Format 1 has no paired test, only the spread between folds."""
        if entry["tied"] is not None:
            return entry["tied"]
        return abs((best["score"] or 0) - (entry["score"] or 0)) <= (best["spread"] or 0)

    return [entry["method"] for entry in others if tied(entry)]


def ranking(record: ComparisonRecord) -> str:
    """Whether a comparison has a winner."""
    best, *others = (entry["method"] for entry in record["methods"])
    if tied := ties(record):
        return f"{joined([best, *tied])} tie: none is behind the first by more than noise."
    return f"No other method comes within noise of {best}." if others else ""


def leaked(entry: Contender, metric: str) -> str:
    """What a method of a comparison picks and scores if it may use leaks."""
    if not entry["leaks"]:
        return ""
    return f"{score(metric, entry['with_leaks'])} with {few(entry['leaks'], 2)}"
