"""Pending requests and placement groups, as Ray's GCS reports them."""

from benchmarks.workloads.catalogue import resources

CONSTRAINTS = {
    "PACK": None,
    "SPREAD": None,
    "STRICT_PACK": "affinity",
    "STRICT_SPREAD": "anti_affinity",
}


def request(bundle, count):
    return {"request": {"resources_bundle": bundle}, "count": count}


def draw_size(draw, with_gpus):
    cpus = draw.choice((2, 4, 6, 8, 12) if with_gpus else (0.5, 1, 1, 2, 3, 4, 6, 8, 16))
    gib = max(1, round(cpus * 2 ** draw.uniform(0, 3)))
    return cpus, gib, draw.choice((1, 1, 2, 4)) if with_gpus else 0


def uniform_requests(count):
    return [request({"CPU": 0.25}, count)]


def mixed_requests(draw, count, shapes):
    """Exactly `count` requests of exactly `shapes` shapes. Every fifth shape asks for GPUs."""
    sizes = []
    while len(sizes) < shapes:
        size = draw_size(draw, with_gpus=len(sizes) % 5 == 4)
        if size not in sizes:
            sizes.append(size)
    cuts = [0, *sorted(draw.sample(range(1, count), shapes - 1)), count]
    counts = {size: end - start for size, start, end in zip(sizes, cuts, cuts[1:])}
    return [request(resources(*size), share) for size, share in counts.items()]


def placement_group(draw, number):
    """Of two to eight equal bundles, which one node can hold together."""
    group_id = f"{number + 1:036x}"
    strategy = draw.choice(list(CONSTRAINTS))
    amounts = {"CPU": draw.choice((1, 2, 4, 6))} | ({"GPU": 1} if draw.random() < 0.15 else {})
    bundle = {"resources_bundle": amounts}
    if constraint := CONSTRAINTS[strategy]:
        bundle["placement_constraints"] = [{constraint: {"label_name": f"_PG_{group_id}"}}]
    return {"requests": [bundle] * draw.randint(2, 8), "details": f"{group_id}:{strategy}|PENDING"}
