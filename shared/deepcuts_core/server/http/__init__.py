"""Every unary call over HTTP/1.1, in the Connect protocol. `docs/http.md` describes it for users."""
