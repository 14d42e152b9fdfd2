"""Scores again and again in forks of one warm process, and kills each when told to on standard input."""

import os
import signal
import sys

from evalcore.cli import main

if __name__ == "__main__":
    import openai

    openai.AsyncOpenAI(api_key="unused")  # The client's own lazy imports are paid for once.
    while sys.stdin.readline():
        if not (child := os.fork()):
            sys.stdout = sys.stderr
            try:
                main(sys.argv[1:])
            finally:
                os._exit(0)
        print("started", flush=True)
        sys.stdin.readline()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        print("killed", flush=True)
