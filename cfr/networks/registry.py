"""The architectures by name. To add one, subclass `Network` and list it here."""

# Unless the config names one, the first that suits the rows is used.
ARCHITECTURES = {
    "heads": "cfr.networks.heads:HeadsNetwork",
    "towers": "cfr.networks.towers:TowersNetwork",
    "cards": "cfr.networks.cards:CardsNetwork",
    "mlp": "cfr.networks.mlp:MlpNetwork",
}
