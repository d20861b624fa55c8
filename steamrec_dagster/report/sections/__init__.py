"""One module for each section of the report. Its `build` returns None if the run did not get that far."""
