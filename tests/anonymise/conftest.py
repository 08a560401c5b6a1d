from tests.support.anonymising import seeded_surrogates  # noqa: F401
