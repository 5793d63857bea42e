"""The extractors of ATen ops, a file for each family."""
