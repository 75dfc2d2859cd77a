import pandas as pd
import polars as pl
import pytest


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pl.LazyFrame, dict])
def frame(request):
    return request.param
