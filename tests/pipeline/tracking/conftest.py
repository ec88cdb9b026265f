import mlflow
import pytest


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A workspace with an empty MLflow store."""
    folder = tmp_path_factory.mktemp("workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'mlflow.db'}")
        yield mlflow.MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
        mlflow.set_tracking_uri(None)
