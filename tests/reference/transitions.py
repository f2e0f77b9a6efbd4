"""What is played around the items of a history, in plain loops."""

import math
from collections import Counter, defaultdict

REACH = 10


def transition_counts(runs, history, decay, adjacent, whole):
    """By item, and then by the name of the count. Occurrences are sampled from the start of `runs`."""
    counts = defaultdict(Counter)
    recency = {item: 0.85 ** (len(history) - 1 - at) for at, item in enumerate(history)}
    for at, item in enumerate(history):
        age = len(history) - 1 - at
        found = [(run, place) for run in runs for place, own in enumerate(run) if own == item]
        found = found[: max(whole // 2 ** min(age, 3), 1) if age else adjacent]
        stands_for = max(len(found) / whole, 1)
        share, root = 1 / (len(found) + 3), 1 / math.sqrt(len(found) + 3)
        for number, (run, place) in enumerate(found):
            reach = REACH if number < whole else 1
            near = {
                step: run[place + step]
                for step in range(-reach, reach + 1)
                if step and 0 <= place + step < len(run)
            }
            context = sum(recency[other] for other in set(near.values()) & recency.keys() - {item}) ** 2
            context *= stands_for * (number < whole)
            for step, other in near.items():
                weight = 1 if abs(step) == 1 else stands_for
                own, side = counts[other], "after" if step > 0 else "before"
                own["near"] += 0.9**age * root * weight
                own["near_in_context"] += 0.9**age * root * context
                own[side] += decay**age * share * weight / abs(step)
                own["right_after"] += decay**age * share * (step == 1)
                own["in_step"] += 0.9**age * share * (step == age + 1)
                own["after_in_context"] += decay**age * root * context / step * (step > 0)
                if age == 0:
                    own[f"{side}_last"] += weight / abs(step)
                    own[f"right_{side}_last"] += abs(step) == 1
                    own["right_after_last_two"] += step == 1 and at > 0 and near.get(-1) == history[at - 1]
    return counts
