"""From the files that users have to validated rows."""
