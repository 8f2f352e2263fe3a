"""What a file takes from the `open_webui` package, and which releases it needs."""
