"""One module per feature. A module that defines `feature = Feature()` is found and wired in."""
