"""The files that music services and players hand their users. `docs/exports.md` lists them."""
