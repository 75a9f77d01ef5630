"""The agents' graph: state, wiring, and the wrapper that guards each node."""
