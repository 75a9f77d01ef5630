"""Users' corrections of a report: reading a request, and applying what is stored to each new analysis."""
