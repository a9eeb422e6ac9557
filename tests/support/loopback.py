"""The HTTP servers that the stand-ins for other services are built on."""

import threading
from http.server import ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port, from creation until `stop`."""

    request_queue_size = 64

    def __init__(self, handler):
        handler.log_message = lambda *_: None
        super().__init__(("127.0.0.1", 0), handler)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients leave early on purpose."""


class DownloadServer(LoopbackServer):
    """Lets a test stall a download of weights halfway, by clearing `send_weights`."""

    def __init__(self, handler):
        self.weights_asked_for, self.send_weights = threading.Event(), threading.Event()
        self.send_weights.set()
        super().__init__(handler)

    def stop(self):
        self.send_weights.set()
        super().stop()
