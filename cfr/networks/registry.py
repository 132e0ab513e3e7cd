"""The architectures by name. To add one, subclass `Network` and list it here."""

# Unless the config names one, the first that suits the rows is used.
ARCHITECTURES = {
    "heads": "cfr.poker.blueprint.ranges.heads:HeadsNetwork",
    "towers": "cfr.poker.blueprint.blocks.towers:TowersNetwork",
    "cards": "cfr.poker.blueprint.cards:CardsNetwork",
    "mlp": "cfr.networks.layered:MlpNetwork",
    "residual": "cfr.networks.residual:ResidualNetwork",
}
