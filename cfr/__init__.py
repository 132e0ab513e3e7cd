"""The mathematics of Deep CFR and Single Deep CFR, in one process."""
