"""The `steamrec` command: `app` declares it, and the other modules do the work."""
