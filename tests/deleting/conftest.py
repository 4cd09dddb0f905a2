from tests.buckets.test_buckets import port, s3  # noqa: F401
from tests.pipelines.conftest import service  # noqa: F401
