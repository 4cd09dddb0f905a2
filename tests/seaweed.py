"""SeaweedFS on loopback, as a real S3 server. It knows a `writer` and a `reader`."""

import json
from contextlib import suppress

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from tests.servers import free_port, is_listening, program, wait_for


def keys(identity):
    return {"AWS_ACCESS_KEY_ID": identity, "AWS_SECRET_ACCESS_KEY": f"for-{identity}"}


def service(folder, port):
    """Its command, and the options of its process."""
    folder.mkdir()
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": f"for-{name}"}], "actions": actions}
        for name, actions in (("writer", ["Admin", "Read", "Write", "List"]), ("reader", ["Read", "List"]))
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    flags = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    flags |= {"dir": ".", "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false"}
    flags |= {"master.peers": "none", "master.volumeSizeLimitMB": 64, "volume.max": 30, "volume.minFreeSpace": 0}
    flags |= {"filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock", "s3.ip.bind": "127.0.0.1"}
    flags |= {"s3": "true", "s3.config": "s3.json", "s3.port": port, "s3.port.iceberg": 0}
    command = [program("weed", "conda-forge's seaweedfs"), "server", *(f"-{k}={v}" for k, v in flags.items())]
    return command, {"cwd": folder, "env": {}}


def client(port):
    secrets = {name.lower(): value for name, value in keys("writer").items()}
    return boto3.client("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **secrets)


def make_bucket(port, name):
    """Waits until it can be written to."""
    s3 = client(port)

    def is_made():
        with suppress(BotoCoreError, ClientError):
            if is_listening(port):
                with suppress(s3.exceptions.BucketAlreadyExists, s3.exceptions.BucketAlreadyOwnedByYou):
                    s3.create_bucket(Bucket=name)
                return s3.put_object(Bucket=name, Key="first", Body=b"first")
        return None

    wait_for(is_made)
