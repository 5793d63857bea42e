"""Extractors of Paddle's ops, under the names and with the operands that PIR gives them."""
