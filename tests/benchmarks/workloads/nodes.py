"""The nodes that a cluster already has, as Ray's GCS reports them."""

import base64

NODE_ID_BYTES = 28


def node(number, type_name, total, available):
    return {
        "node_id": base64.b64encode(number.to_bytes(NODE_ID_BYTES, "big")).decode(),
        "instance_id": f"node-{number}",
        "ray_node_type_name": type_name,
        "total_resources": total,
        "available_resources": available,
        "status": "RUNNING",
    }


def head():
    marker = {"node:__internal_head__": 1}
    return node(0, "head", marker, marker)


def busy_worker(draw, number, types):
    """Most are full. The others have a quarter or a half of each resource free."""
    type_name = draw.choice(list(types))
    total = types[type_name]["resources"]
    free_quarters = draw.choice((0, 0, 0, 0, 1, 2))
    available = {name: amount * free_quarters // 4 for name, amount in total.items()}
    return node(number, type_name, total, available)
