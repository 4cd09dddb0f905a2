"""Routes: named, configured ways to call one model. One module per back end."""
