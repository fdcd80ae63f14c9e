from log.databases import log, postgres_log, sqlite_log  # noqa: F401
from log.servers import serve  # noqa: F401
