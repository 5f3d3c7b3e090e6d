"""What a fork server and its clients agree on."""

# The requests. The first two come with the key of a service, and one end of a connection.
TAKE, RESERVE, RELEASE = b"T", b"R", b"L"
FOLDER_PREFIX = "tunesmith-workers-"
