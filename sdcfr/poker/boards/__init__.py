"""One spot on many boards: which boards, what is kept of each, and the CSV and the page."""
