"""Work across recordings: finding passages, answering from them, and comparing their figures."""
