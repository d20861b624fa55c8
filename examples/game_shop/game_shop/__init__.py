"""A game shop that recommends games with steamrec."""
