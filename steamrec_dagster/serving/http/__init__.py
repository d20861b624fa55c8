"""`steamrec serve`: the Python interface over HTTP. It needs the extra `serve`."""
