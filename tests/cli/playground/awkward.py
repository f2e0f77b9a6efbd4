"""A catalogue whose text means something to browsers, shells, Python and spreadsheets."""

QUOTED_ID = "it's \"x\" $HOME `id` \\n\n''' é🎵"
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>Bold</b>"

AWKWARD = {
    "tracks": [
        (QUOTED_ID, f"Seed {MARKUP}", "<i>Ann</i>", "", "", 1999, "en"),
        ("markup", MARKUP, "<i>Bob</i>", "", "", 2001, "sv"),
        ("formula", "=1+1", "@Cat"),
        ("long", "Long" * 60, "Dan", "", "", 2003, "en"),
    ],
    "tags": [
        (QUOTED_ID, "<u>tag</u>", 100),
        ("markup", "<u>tag</u>", 100),
        ("formula", "<u>tag</u>", 100),
        ("formula", "other", 50),
        ("long", "other", 100),
    ],
    "predicted_languages": [("formula", "sv", 0.99, "first")],
}
