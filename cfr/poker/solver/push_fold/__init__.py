"""All-in or fold among several seats, solved on sampled deals."""
