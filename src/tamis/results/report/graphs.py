"""What the terminal and the page say of a graph of tags."""

from collections import Counter

from tamis.errors import counted
from tamis.results.graph import Focus, GraphRecord, Link
from tamis.results.report.wording import amount, few, number

LINK_TITLES = ("From", "To", "Delay", "Gain", "Strength", "Remark")
PATH_TITLES = ("Path", "Delay", "Strength", "Remark")
KEY = (
    "Gain is the change in the second tag for one unit more of the first. Strength is the share "
    "of the second tag's otherwise unexplained variation that the link accounts for."
)
_UNSURE = "direction cannot be told"


def links(record: GraphRecord) -> list[Link]:
    """The links, strongest first. A pair without a direction, listed both ways, comes once."""
    once: dict[object, Link] = {}
    for link in record["links"]:
        ends = link["source"], link["target"]
        once.setdefault(ends if link["directed"] else frozenset(ends), link)
    return list(once.values())


def headline(record: GraphRecord) -> str:
    return f"{counted(len(links(record)), 'link')} among {counted(len(record['tags']), 'tag')}"


def summary(record: GraphRecord) -> str:
    found = links(record)
    if not found:
        return "No tag predicts another better than chance and drift would explain."
    linked = {link[end] for link in found for end in ("source", "target")}
    sentences = [f"In {counted(record['rows'], 'row')}, {counted(len(linked), 'tag')} have a link."]
    if unsure := sum(not link["directed"] for link in found):
        sentences.append(
            f"For {counted(unsure, 'link')} the direction cannot be told, "
            "since both tags move within one step."
        )
    if loops := record["loops"]:
        sentences.append(f"The links form {counted(len(loops), 'loop')}.")
    return " ".join(sentences)


def link_rows(record: GraphRecord) -> list[list[str]]:
    return [
        [
            *(link["source"], link["target"], link["delay"] if link["lag"] else "none"),
            *(amount(link["gain"], "+"), number(link["strength"])),
            ", ".join(
                [_UNSURE] * (not link["directed"]) + ["not a straight line"] * link["curved"]
            ),
        ]
        for link in links(record)
    ]


def path_rows(focus: Focus) -> list[list[str]]:
    """The paths into the tag that was asked about."""
    return [
        [" → ".join(p["tags"]), p["delay"], number(p["strength"]), _UNSURE * (not p["directed"])]
        for p in focus["paths"]
    ]


def indirect_rows(record: GraphRecord) -> list[list[str]]:
    return [[link["source"], link["target"], link["through"]] for link in record["indirect"]]


def loop_lines(record: GraphRecord, most: int) -> list[str]:
    return [few(loop, most) for loop in record["loops"]]


def for_map(record: GraphRecord) -> dict[str, object]:
    """What static/map.js needs. Links give their tags by place."""
    names = [tag["name"] for tag in record["tags"]]
    place = {name: row for row, name in enumerate(names)}
    found = links(record)
    directed = [link for link in found if link["directed"]] or found
    busiest = Counter(link[end] for link in directed for end in ("target", "source"))
    first = record["focus"]["tag"] if record["focus"] else busiest.most_common(1)[0][0]
    return {
        "names": names,
        "descriptions": [tag["description"] or "" for tag in record["tags"]],
        "first": place[first],
        "links": [
            [place[source], place[target], delay, gain, float(strength), link["directed"]]
            for link, (source, target, delay, gain, strength, _) in zip(
                found, link_rows(record), strict=True
            )
        ],
    }
