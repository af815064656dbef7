import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl


def test_corrected_ewma_is_the_adjusted_mean_of_pandas():
    days = pd.Series(cl.datasets.temperatures())
    np.testing.assert_allclose(cl.ewma(days, 0.98, True), days.ewm(alpha=0.02).mean(), rtol=1e-11)


def test_data_frames_give_the_same_model_whatever_their_index():
    X, y = cl.datasets.penguins("species")
    table = pd.DataFrame(X, index=np.arange(len(X))[::-1]).convert_dtypes()
    table["species"] = pd.Categorical(y)
    models = [cl.problems.mlp(X, y, 3), cl.problems.mlp(table[[0, 1, 2]], table[["species"]], 3)]
    np.testing.assert_array_equal(*(cl.run(cl.adam, m, 5, lr=0.1, batch_size=9).w for m in models))


@pytest.mark.parametrize("dtype", ["Float64", "float64", "object"])
def test_a_missing_value_is_named(dtype):
    column = pd.Series([1, None, 0], dtype=dtype)
    with pytest.raises(ValueError, match="NaN|NA|None"):
        cl.problems.linear_regression(pd.DataFrame({"a": column, "b": column}), [1, 2, 3])
    with pytest.raises(ValueError, match="NaN|None"):
        cl.problems.logistic_regression([1, 2, 3], column)


def test_columns_are_matched_by_name():
    table = pd.DataFrame({"a": [1, 2, 4], "b": [5, 3, 0]})
    model = cl.problems.linear_regression(table, table["a"])
    assert model.on(table[["b", "a"]], table["a"]).loss([1, 0]) == 0
    np.testing.assert_array_equal(
        cl.standardize(table[["b", "a"]], like=table), cl.standardize(table)
    )
    with pytest.raises(ValueError, match="columns"):
        model.predict([1, 0], table.rename(columns={"a": "c"}))


@given(st.integers(0, 1000), st.permutations("abc"))
def test_split_keeps_column_names_for_standardize_and_models(seed, order):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(12, 3)) * [1, 10, 100], rng.permutation(12), list("abc"))
    (train, y), (held, y_held) = cl.split(table, table["a"], seed=seed)
    assert y.equals(train["a"]) and y_held.equals(held["a"])
    np.testing.assert_array_equal(train, cl.split(table.to_numpy(), np.arange(12), seed=seed)[0][0])
    expected = (held - train.mean()) / train.std(ddof=0)
    np.testing.assert_allclose(cl.standardize(held[order], like=train), expected)
    assert cl.problems.linear_regression(train, y).on(held[order], y_held).loss([1, 0, 0]) == 0


@pytest.mark.parametrize("index", [[3, 2, 1, 0], [0, 1, 2, 9]])
def test_split_rejects_misaligned_indexes(index):
    table, y = pd.DataFrame({"a": range(4)}), pd.Series(range(4), index)
    with pytest.raises(ValueError, match="different indexes"):
        cl.split(table, y)
    train, y_train = cl.split(table, y.to_numpy())[0]
    assert train["a"].tolist() == y_train.tolist()


@pytest.mark.parametrize("function", [cl.standardize, cl.with_intercept, lambda x: cl.ewma(x, 0.5)])
@pytest.mark.parametrize("dtype", ["Float64", "Int64", "float64", "object", "datetime64[ns]"])
def test_preparation_rejects_missing_values(function, dtype):
    column = pd.Series([1, None, 0], dtype=dtype)
    for values in column, pd.DataFrame({"a": column, "b": [1, 2, 3]}):
        with pytest.raises(ValueError, match="NaN|NA|None|datetime|Timestamp"):
            function(values)


def test_ewma_of_data_frame_averages_each_column():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)))
    np.testing.assert_allclose(cl.ewma(table, 0.8, True), table.ewm(alpha=0.2).mean())
