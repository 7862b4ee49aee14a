"""What the terminal and the page say of a contrast between a bad period and a good one."""

from tamis.errors import counted
from tamis.results.contrast import Changed, ContrastRecord, Split
from tamis.results.report.charts import Timeplots
from tamis.results.report.wording import amount, few, p_value

TITLES = ("Tag", "What changed", "Began", "After the first", "z", "p")
KEY = "z is the size of the change beside ordinary drift, and p allows for the number of tags."


def headline(record: ContrastRecord) -> str:
    if not record["features"]:
        return "No tag changed beyond its ordinary drift"
    return f"{counted(len(record['features']), 'tag')} changed in the bad period"


def periods(record: ContrastRecord) -> str:
    bad, good = (
        f"{record[key]['words']} ({counted(record[key]['rows'], 'row')})" for key in ("bad", "good")
    )
    return f"Bad: {bad}. Good: {good}."


def change(tag: Changed) -> str:
    """What was different about a tag, in its own units."""
    if tag["change"] == "relation":
        return f"it stopped following {few(tag['related']) or 'the other tags'}"
    what = "level" if tag["change"] == "level" else "standard deviation"
    good, bad = (one["mean" if what == "level" else "sd"] for one in (tag["good"], tag["bad"]))
    if good is None or bad is None:
        return f"its {what} changed"
    # Enough digits for the two figures to differ visibly.
    digits = next((n for n in range(3, 9) if abs(bad - good) > 10 ** (2 - n) * abs(good)), 9)
    way = "rose" if bad > good else "fell"
    return f"its {what} {way} from {amount(good, digits=digits)} to {amount(bad, digits=digits)}"


def rows(tags: list[Changed]) -> list[list[str]]:
    return [
        [
            *(tag["name"], change(tag), tag["began"], tag["delay"] or ""),
            *(amount(tag["z"]), p_value(tag["p_value"])),
        ]
        for tag in tags
    ]


def split_sentence(split: Split) -> str:
    outcome, label = split["target"], split["of"]
    outcome = outcome if label is None else f"the chance that {outcome} is “{label}”"
    expected = f"The saved model expects {outcome} to change by {amount(split['predicted'], '+')}"
    if split["change"] is None:
        return f"{expected}."
    return f"{expected}, and it changed by {amount(split['change'], '+')}."


def plots(record: ContrastRecord) -> Timeplots:
    bands = [(*span, "wash") for span in record["good"]["spans"]]
    bands += [(*span, "blush") for span in record["bad"]["spans"]]
    return Timeplots(record["exhibits"]["trace"], record["recipe"]["time"], "traces", bands)


def onsets(record: ContrastRecord) -> dict[str, float]:
    return {tag["name"]: tag["onset"] for tag in record["features"]}
