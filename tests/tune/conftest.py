from recordings import scores  # noqa: F401
