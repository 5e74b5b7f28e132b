"""What scull raises. Each class is a scull.Error and also the built-in exception that fits."""


class Error(Exception):
    """The base of scull's exceptions."""


class InvalidArgumentError(Error, ValueError):
    """An array, an option or the contents of a file are wrong."""


class InvalidTypeError(Error, TypeError):
    """An argument, or its elements, are of a type that does not convert to the one needed."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """There is nothing at the given path."""


class UnsupportedError(Error, NotImplementedError):
    """The request is valid, but scull or this build of it cannot do it."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class UnavailableError(Error, RuntimeError):
    """A device or a library is absent or has failed."""
