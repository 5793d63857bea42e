"""The source and the written model in one plain form, which knows no format."""
