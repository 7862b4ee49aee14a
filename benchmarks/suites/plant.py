"""`tamis.select` with default settings learns from the first 70% of a record, and `predict` is
scored on the last 30%, by R², or by AUC for the alarm. The search was designed on seeds below 40;
these runs have seeds from 100, and settings that vary with the seed: five plants of 12,000 rows and
1,000 tags for each behaviour.

`make_plant` gets 4 to 6 drivers, dead times of up to 50 rows, time constants of up to 15 (five and
25 times as long in a slow plant), and noise, drift and gaps that vary with the seed. A driver
counts as found if it, its twin sensor or its totaliser is picked. Any other pick is false, unless
it is a follower and marked as one. The shortfall is from the true signal: the simulator's own,
without sensor noise, with a line fitted to the target on the training rows. A dead time is right
within two steps or a tenth, and a gain within a tenth; gains are known where the plant is linear.

The physical plant, in `benchmarks/physics.py`, has 40 trains of tanks, an exchanger and a reactor
under PI control. A target's drivers are the quantities in its own equation. A pick is false if it
is neither upstream of the target nor marked as following it or moving with it.

The unrelated targets are random walks (bare, noisy and smoothed) and slow AR(1) series beside a
plant of 4,000 × 300, and Gaussian-filtered noise beside 30 tags that are as smooth.
"""

import numpy as np

import tamis
from benchmarks import physics
from benchmarks.plants import Tally, is_unrelated_quiet, score, split, trial, varied_plant
from benchmarks.timing import goal
from tamis.datasets.behaviours import BEHAVIOURS

TITLE = "Drivers in plant data"
ROWS, TAGS, SEEDS = 12_000, 1_000, range(100, 105)


def physical(seeds):
    """For each target of the physical plant, its trials."""
    trials = {quantity: [] for quantity in physics.PARENTS}
    for seed in seeds:
        frame, truth = physics.simulate(ROWS, 40, seed)
        for quantity, parents in physics.PARENTS.items():
            target, cut = f"T0.{quantity}", split(frame)
            result, y = tamis.select(frame[:cut], target), frame[target].to_numpy()
            causes = {f"T0.{name}" for name in physics.UPSTREAM[quantity]}
            picks = result.to_dict()["features"]
            false = sum(
                one["name"] not in causes and (one["role"] == "leads" or one["name"][:3] != "T0.")
                for one in picks
            )
            found = len({f"T0.{name}" for name in parents}.intersection(result.features))
            gap = score(y[cut:], truth[quantity][cut:]) - score(
                y[cut:], result.predict(frame)[cut:]
            )
            trials[quantity].append(Tally(len(parents), found, false, gap))
    return trials


def row(label, trials):
    drivers, found, false, gaps, timed, on_time, sized, on_size = np.array(trials).T
    return {
        "Plant": label,
        "Drivers found": f"{found.sum():.0f} of {drivers.sum():.0f}",
        "False picks a run": f"{false.mean():.1f}",
        "Shortfall: median, worst": f"{np.nanmedian(gaps):z.3f}, {np.nanmax(gaps):z.3f}",
        "Dead times right": f"{on_time.sum():.0f} of {timed.sum():.0f}" if timed.any() else "",
        "Gains right": f"{on_size.sum():.0f} of {sized.sum():.0f}" if sized.any() else "",
    }


def run():
    trials = {}
    for behaviour in BEHAVIOURS:
        trials[behaviour] = [trial(varied_plant(ROWS, TAGS, s, behaviour)) for s in SEEDS]
        yield row(f"`make_plant`, {behaviour}", trials[behaviour])
    for quantity, some in physical(SEEDS[:1]).items():
        yield row(f"physical, {quantity.replace('_', ' ')}", some)

    drivers, found, false, gaps, timed, on_time, sized, on_size = np.vstack([*trials.values()]).T
    share = found.sum() / drivers.sum()
    least = min(
        sum(t.found for t in some) / sum(t.drivers for t in some) for some in trials.values()
    )
    yield goal("Drivers found in `make_plant`", f"{share:.1%}", "95%", share >= 0.95)
    yield goal("The same, for the hardest behaviour", f"{least:.1%}", "85%", least >= 0.85)
    yield goal("False picks a run", f"{false.mean():.2f}", "0.5", false.mean() <= 0.5)
    for name, gap in [("Median", np.nanmedian(gaps)), ("Mean", np.nanmean(gaps))]:
        yield goal(f"{name} score below the true signal's", f"{gap:z.3f}", "0.05", gap <= 0.05)
    for name, right in [
        ("Dead times", on_time.sum() / timed.sum()),
        ("Gains", on_size.sum() / sized.sum()),
    ]:
        yield goal(f"{name} that are right", f"{right:.1%}", "90%", right >= 0.9)
    picked = 1 - np.mean([is_unrelated_quiet(seed) for seed in range(100, 220)])
    yield goal(
        "A pick for an unrelated slow target, 120 runs", f"{picked:.1%}", "5%", picked <= 0.05
    )
