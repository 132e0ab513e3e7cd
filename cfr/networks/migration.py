"""Format 1 stored a network's weights without its spec."""

from cfr.networks.spec import NetworkSpec, Weights


def format_1_spec(weights: Weights, features: int, actions: int) -> NetworkSpec:
    """From the tensors' names and shapes, and the sizes of the game that the file names."""
    widths: list[int] = []
    while (bias := weights.get(f"bias{len(widths)}")) is not None:
        widths.append(bias.size)
    if softmax := "logit_bias" in weights:
        widths.append(weights["logit_bias"].size)
    hidden, sizes = tuple(widths[:-1]), {"features": features, "outputs": actions}
    if "card_embedding" in weights:
        groups = len(weights["card_embedding"])
        return NetworkSpec("cards", sizes | {"card_groups": groups}, hidden, softmax)
    if hidden and (read := weights["weight0"].shape[-1]) != features:
        sizes = {"features": read, "outputs": widths[-1], "heads": widths[-1] // actions}
        return NetworkSpec("heads", sizes, hidden, softmax)
    return NetworkSpec("mlp", sizes, hidden, softmax)
