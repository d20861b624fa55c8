"""Where records come from.

`listing` finds a source's files, `fetch` brings each to this machine, and `containers` opens it as a `Table`,
the one interface to every kind of file. `roles` says which column is which, and `convert` gives the cells
their types. `data.events` runs these steps and the row rules.
"""
