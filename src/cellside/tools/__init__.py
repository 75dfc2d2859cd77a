"""Tools: how they are declared, grouped, gated and read by the model."""
