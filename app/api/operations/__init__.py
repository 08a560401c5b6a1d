"""One module per feature. The server finds every operation declared in them."""
