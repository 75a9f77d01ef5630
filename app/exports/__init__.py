"""A report in the formats that people take away."""
