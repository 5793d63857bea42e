"""The page itself: its markup, style and scripts."""
