import heapq
import math
import statistics

import numpy as np


def compare_with_statistics_module(a, b):
    differences = [x - y for x, y in zip(a, b)]
    mean_difference, standard_error = (
        statistics.fmean(differences),
        math.sqrt(statistics.variance(differences) / len(differences)),
    )
    if (
        abs(mean_difference) > 3 * standard_error
        and abs(mean_difference) > statistics.fmean(b) / 100
    ):
        return "worse" if mean_difference > 0 else "better"
    return "tie"


def compare_by_interval(a, b):
    n, improvement = len(a), b.mean() - a.mean()
    margin = np.maximum(3 * np.std(b - a) / (n - 1) ** 0.5, b.mean() / 100)
    return ["worse", "tie", "better"][1 + int(improvement > margin) - int(improvement < -margin)]


def compare_with_population_std(a, b):
    d = a - b
    if abs(d.mean()) > 3 * np.std(d) / len(d) ** 0.5 and abs(d.mean()) > b.mean() / 100:
        return "better" if a.mean() < b.mean() else "worse"
    return "tie"


def compare_with_either_threshold(a, b):
    d = a - b
    if abs(d.mean()) > 3 * d.std(ddof=1) / len(d) ** 0.5 or abs(d.mean()) > b.mean() / 100:
        return "better" if a.mean() < b.mean() else "worse"
    return "tie"


def halve_recursively(score, candidates, steps):
    losses = {c: score(c, steps) for c in candidates}  # Also scores the last candidate.
    if len(losses) == 1:
        return candidates[0]
    best_half = heapq.nsmallest(len(losses) // 2, losses, key=losses.get)
    return halve_recursively(score, best_half, steps + steps)


def halve_by_argsort(score, candidates, steps):
    remaining = np.array(candidates)
    for k in range(int(math.log2(len(remaining)))):
        order = np.argsort([score(c, steps * 2**k) for c in remaining])
        remaining = remaining[order[: len(remaining) // 2]]
    return remaining.item()


def halve_with_constant_budget(score, candidates, steps):
    while len(candidates) != 1:
        candidates.sort(key=lambda c: score(c, steps))
        del candidates[len(candidates) // 2 :]
    return candidates.pop()


def halve_indices(score, candidates, steps):
    while len(candidates) > 1:
        losses = [score(c, steps) for c in candidates]
        candidates = list(np.argsort(losses)[: len(losses) // 2])
        steps *= 2
    return candidates[0]


def return_candidate_list(score, candidates, steps):
    if len(candidates) == 1:
        return candidates
    best_half = heapq.nsmallest(len(candidates) // 2, candidates, key=lambda c: score(c, steps))
    return return_candidate_list(score, best_half, 2 * steps)


def report_by_loop(validation, test):
    finite_results = [
        (sum(v), sum(t) / len(t)) for v, t in zip(validation, test) if not np.isnan(v).any()
    ]
    return min(finite_results)[1]


def replace_nan_with_infinity(validation, test):
    validation[np.isnan(validation)] = np.inf
    return test.mean(axis=1)[validation.sum(axis=1).argmin()]


RIGHT = [
    ("seed_verdict", compare_with_statistics_module),
    ("seed_verdict", compare_by_interval),
    ("successive_halving", halve_recursively),
    ("successive_halving", halve_by_argsort),
    ("honest_report", report_by_loop),
    ("honest_report", replace_nan_with_infinity),
]
WRONG = [
    ("seed_verdict", "divides_by_n", compare_with_population_std),
    ("seed_verdict", "either_test", compare_with_either_threshold),
    ("successive_halving", "steps_not_doubled", halve_with_constant_budget),
    ("successive_halving", "positions_for_candidates", halve_indices),
    ("successive_halving", "returns_the_list", return_candidate_list),
    ("honest_report", "chosen_on_test", lambda validation, test: np.nanmin(test.mean(1))),
    (
        "honest_report",
        "diverged_seeds_dropped",
        lambda validation, test: np.nanmean(test, 1)[np.nanargmin(np.nanmean(validation, 1))],
    ),
]
EQUIVALENT = {
    "seed_verdict": {
        "return 'better' if gaps.mean() < 0 else 'worse' -> "
        "return 'better' if gaps.mean() <= 0 else 'worse'": "a mean of 0 is already a tie",
        "return 'better' if gaps.mean() < 0 else 'worse' -> "
        "return 'better' if gaps.sum() < 0 else 'worse'": "a sum has the sign of the mean",
    },
    "successive_halving": {
        "return candidates[0] -> return candidates[-1]": "only one candidate is left",
    },
    "honest_report": {
        "means = validation.mean(axis=1) -> means = validation.sum(axis=1)": "the ranking is equal",
    },
}
