"""The engine: runs, their calls, and the hand-off to the notebook's thread.

Unless its docstring says otherwise, everything here is called on the engine's loop.
"""
