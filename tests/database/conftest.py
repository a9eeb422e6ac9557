from tests.support.databases import database, database_url, postgresql  # noqa: F401
