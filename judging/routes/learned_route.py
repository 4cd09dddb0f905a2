from judging.routes.config import Route


class LearnedRoute(Route):
    """One of a project's models. `model` is the hash of its weights, and a subclass knows where those are stored."""

    number: int

    def read_weights(self) -> bytes:
        raise NotImplementedError
