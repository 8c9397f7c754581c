"""The HTTP service: check the request, call the library, answer."""
