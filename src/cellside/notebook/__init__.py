"""The notebook's side: the widget, its sync, drawing and output capture."""
