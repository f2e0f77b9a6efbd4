"""The trained ranker. Its sources retrieve and describe candidates, and a small network scores them."""
