"""What reading and writing a database share."""


def is_database(location: object) -> bool:
    return isinstance(location, str) and location.lower().startswith(("sqlite:", "postgresql://", "postgres://"))
