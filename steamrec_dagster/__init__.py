"""Validated Steam play logs in, gated recommendations out."""
