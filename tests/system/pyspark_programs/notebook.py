"""Runs each argument as a cell in a Jupyter kernel, and prints what the cells show."""

import sys
import tempfile

from jupyter_client import KernelManager


def show(message):
    content = message["content"]
    if message["msg_type"] == "error":
        print(content["ename"], content["evalue"])
    elif message["msg_type"] == "execute_result":
        print(content["data"]["text/plain"])


with tempfile.TemporaryDirectory() as folder:
    manager = KernelManager(transport="ipc", ip=f"{folder}/kernel")
    manager.start_kernel()
    try:
        client = manager.client()
        client.start_channels()
        client.wait_for_ready(timeout=120)
        for cell in sys.argv[1:]:
            client.execute_interactive(cell, output_hook=show, timeout=120)
        client.stop_channels()
    finally:
        manager.shutdown_kernel()
