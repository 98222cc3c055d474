"""ONNX Runtime in a process of its own, since some models crash it."""

import os
import pickle
import subprocess
import sys


class Oracle:
    def __init__(self):
        self.process = None
        self.refusal = None  # Why the last model had no results.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.communicate()
        self.process = None

    def run(self, model, feeds):
        """The outputs, or None if it refuses the model or the inputs."""
        if self.process is None:
            self.process = subprocess.Popen(
                [sys.executable, __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"ALLOW_RELEASED_ONNX_OPSET_ONLY": "0"},
            )
        try:
            pickle.dump((model.SerializeToString(), feeds), self.process.stdin)
            self.process.stdin.flush()
            outputs, self.refusal = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            self.__exit__()
            outputs, self.refusal = None, "it crashed"
        return outputs


def serve():
    import signal

    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    while sys.stdin.buffer.peek():
        model, feeds = pickle.load(sys.stdin.buffer)
        signal.alarm(20)  # Some models hang it.
        try:
            session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            answer = session.run(None, feeds), None
        except Exception as error:  # Its errors have no other base in common.
            answer = None, str(error)
        signal.alarm(0)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
