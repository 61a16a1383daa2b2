"""A price that no fleet which holds a workload can undercut."""

from collections import Counter

from benchmarks.simplex import maximise


def shapes_of(snapshot):
    """The count of each shape. A group's bundles count as plain requests."""
    counts = Counter()
    for entry in snapshot.get("pending_resource_requests", []):
        counts[tuple(sorted(entry["request"]["resources_bundle"].items()))] += int(entry["count"])
    for group in snapshot.get("pending_gang_resource_requests", []):
        counts.update(tuple(sorted(each["resources_bundle"].items())) for each in group["requests"])
    return counts


def shares_of(shape, types):
    """For each type that the shape fits on, the fraction that it takes of each resource."""
    return [
        {(name, key): amount / each["resources"][key] for key, amount in shape if amount}
        for name, each in types.items()
        if all(amount <= each["resources"].get(key, 0) for key, amount in shape)
    ]


def divide_prices(counts, types):
    """Each type's price, divided among its resources so that the demand comes out dearest."""
    parts = {name: [(name, key) for key in each["resources"]] for name, each in types.items()}
    prices = {name: each["price_per_hour"] for name, each in types.items()}
    constraints = [(dict.fromkeys(parts[name], 1), prices[name]) for name in types]
    for shape in counts:
        for shares in shares_of(shape, types):
            constraints.append(({shape: 1} | {part: -share for part, share in shares.items()}, 0))
    variables = [*counts, *(part for name in types for part in parts[name])]
    solution = maximise(
        [counts[variable] for variable in variables],
        [[terms.get(variable, 0) for variable in variables] for terms, _ in constraints],
        [limit for _, limit in constraints],
    )
    values = dict(zip(variables, solution))
    # Parts that add up to the price give a true bound, whatever the solver's rounding.
    totals = {name: sum(values[part] for part in parts[name]) or 1 for name in types}
    return {
        part: values[part] * prices[name] / totals[name] for name in types for part in parts[name]
    }


def lower_bound(config, snapshot):
    """The hourly price if each request paid only for its share of the type that is cheapest for it.

    The requests on a node never pay more than its price, so no fleet costs less. It is None for a
    cluster that already has workers.
    """
    if len(snapshot["node_states"]) > 1:
        return None
    counts = shapes_of(snapshot)
    types = {k: v for k, v in config["available_node_types"].items() if v["max_workers"]}
    prices = divide_prices(counts, types)

    def cost(shares):
        return sum(prices[part] * share for part, share in shares.items())

    return sum(count * min(map(cost, shares_of(shape, types))) for shape, count in counts.items())
