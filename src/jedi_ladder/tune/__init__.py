"""`jedi tune`: fit a profile to a ladder's recorded answers, and set its dial to meet a goal."""
