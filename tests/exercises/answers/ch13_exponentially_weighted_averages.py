from itertools import accumulate

import numpy as np


def average_by_convolution(x, beta, bias_correction=False):
    weights = (1 - beta) * beta ** np.arange(len(x))
    v = np.convolve(x, weights)[: len(x)]
    return v / np.cumsum(weights) if bias_correction else v


def average_with_corrected_weights(x, beta, bias_correction=False):
    averages = [0]
    for i in range(len(x)):
        weight = (1 - beta) / (1 - beta ** (i + 1)) if bias_correction else 1 - beta
        averages.append(averages[-1] + weight * (x[i] - averages[-1]))
    return averages[1:]


def average_by_accumulate(x, beta, bias_correction=False):
    _, *v = accumulate(x, lambda v, value: beta * v + (1 - beta) * value, initial=0)
    return tuple(a / (1 - bias_correction * beta ** (i + 1)) for i, a in enumerate(v))


def skip_gaps_by_indexing(x, beta):
    is_observed = ~np.isnan(x)
    return average_by_convolution(x[is_observed], beta, True)[np.cumsum(is_observed) - 1]


def skip_gaps_by_total_weight(x, beta):
    numerator = denominator = 0
    averages = []
    for value in x:
        if value == value:
            numerator, denominator = beta * numerator + value, beta * denominator + 1
        averages.append(numerator / denominator)
    return averages


def normalize_by_total_weight(x, betas):
    value_and_weight, averages = np.zeros(2), []
    for i in range(len(x)):
        value_and_weight += (1 - betas[i]) * (np.array([x[i], 1]) - value_and_weight)
        averages.append(value_and_weight[0] / value_and_weight[1])
    return averages


def compute_weighted_means(x, betas):
    return [
        np.average(x[:t], weights=[(1 - betas[k]) * np.prod(betas[k + 1 : t]) for k in range(t)])
        for t in range(1, len(x) + 1)
    ]


def ignore_bias_correction(x, beta, bias_correction=False):
    return average_by_convolution(x, beta)


def swap_weights(x, beta, bias_correction=False):
    averages, v = np.zeros(len(x)), 0
    for i in range(len(x)):
        v += beta * (x[i] - v)
        averages[i] = v / (1 - beta ** (i + 1)) if bias_correction else v
    return averages


def use_index_as_step_count(x, beta, bias_correction=False):
    averages, v = np.zeros(len(x)), 0
    for t in range(len(x)):
        v = beta * v + (1 - beta) * x[t]
        averages[t] = v / (1 - beta**t) if bias_correction else v
    return averages


def store_corrected_average(x, beta, bias_correction=False):
    averages, v = [], 0
    for i, value in enumerate(x):
        v = beta * v + (1 - beta) * value
        if bias_correction:
            v /= 1 - beta ** (i + 1)
        averages.append(v)
    return np.array(averages)


def store_in_input_dtype(x, beta, bias_correction=False):
    v = np.zeros_like(x)
    for i in range(len(x)):
        v[i] = beta * (v[i - 1] if i else 0) + (1 - beta) * x[i]
    return v / (1 - beta ** np.arange(1, len(x) + 1)) if bias_correction else v


def skip_first_value(x, beta, bias_correction=False):
    v = np.zeros(len(x))
    for t in range(1, len(x)):
        v[t] = beta * v[t - 1] + (1 - beta) * x[t]
    return v / (1 - beta ** np.arange(1, len(x) + 1)) if bias_correction else v


def correct_with_latest_beta(x, betas):
    averages, v = [], 0
    for i, beta in enumerate(betas):
        v = beta * v + (1 - beta) * x[i]
        averages.append(v / (1 - beta ** (i + 1)))
    return averages


def count_gaps_as_steps(x, beta):
    v, averages = 0, []
    for day, value in enumerate(x):
        if np.isnan(value):
            averages.append(averages[-1])
            continue
        v += (1 - beta) * (value - v)
        averages.append(v / (1 - beta ** (day + 1)))
    return averages


def impute_gaps(x, beta):
    v, averages = 0, []
    for day, value in enumerate(x):
        v += (1 - beta) * ((averages[-1] if np.isnan(value) else value) - v)
        averages.append(v / (1 - beta ** (day + 1)))
    return averages


def divide_by_beta_product(x, betas):
    v = 0
    return [v := b * v + (1 - b) * value for value, b in zip(x, betas)] / np.cumprod(betas)


RIGHT = [
    ("ewma", average_by_convolution),
    ("ewma", average_with_corrected_weights),
    ("ewma", average_by_accumulate),
    ("ewma_with_gaps", skip_gaps_by_indexing),
    ("ewma_with_gaps", skip_gaps_by_total_weight),
    ("ewma_changing_decay", normalize_by_total_weight),
    ("ewma_changing_decay", compute_weighted_means),
]
WRONG = [
    ("ewma_with_gaps", "only_the_gap_patched", count_gaps_as_steps),
    ("ewma_with_gaps", "gaps_filled", impute_gaps),
    ("ewma_changing_decay", "divides_by_the_product", divide_by_beta_product),
    ("ewma", "no_correction", ignore_bias_correction),
    ("ewma", "weights_swapped", swap_weights),
    ("ewma", "t_from_zero", use_index_as_step_count),
    ("ewma", "correction_stored", store_corrected_average),
    ("ewma", "integer_result", store_in_input_dtype),
    ("ewma", "first_value_skipped", skip_first_value),
    (
        "ewma_with_gaps",
        "gaps_dropped",
        lambda x, beta: average_by_convolution(x[x == x], beta, True),
    ),
    (
        "ewma_with_gaps",
        "gaps_are_zeros",
        lambda x, beta: average_by_convolution(np.where(np.isnan(x), 0, x), beta, True),
    ),
    ("ewma_changing_decay", "power_of_the_latest", correct_with_latest_beta),
]
LIST_RESULT_MUTANT = {"return np.array(averages) -> return averages": "a list of the same numbers"}
EQUIVALENT = {
    "ewma": LIST_RESULT_MUTANT,
    "ewma_with_gaps": LIST_RESULT_MUTANT,
    "ewma_changing_decay": LIST_RESULT_MUTANT,
}
