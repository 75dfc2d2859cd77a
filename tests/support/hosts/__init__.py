"""The hosts other than JupyterLab, each driven through the same `Notebook` methods."""
