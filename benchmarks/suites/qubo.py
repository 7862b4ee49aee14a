import numpy as np


def read_subsets(folder):
    """Each maximum diversity problem: its name, Q, k and the best known value."""
    for line in (folder / "subsets" / "best_known.csv").read_text().split()[1:]:
        name, best_known = line.split(",")
        with (folder / "subsets" / name).open() as file:
            n, k = map(int, file.readline().split())
            first, second, distance = np.loadtxt(file, unpack=True)
        Q = np.zeros((n, n))
        Q[first.astype(int), second.astype(int)] = distance
        yield name.removesuffix(".txt"), Q, k, float(best_known)
