"""Servers that the product did not start, set up as docs/production.md says, and reached over TLS."""

import asyncio
import json
import os
import re
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import psycopg

from finance_assets.local import cluster, programs
from finance_assets.local.programs import program
from finance_assets_tests.local.conftest import eventually, listens

MANUAL = (Path(__file__).parents[2] / "docs/production.md").read_text()
HOST, BUCKET = "127.0.0.1", "books"
# As on a managed service, the administrator is no superuser.
AS_ADMINISTRATOR = """ALTER ROLE root PASSWORD 'ROOT_PASSWORD';
CREATE ROLE administrator CREATEROLE CREATEDB REPLICATION;
GRANT pg_signal_backend TO administrator WITH ADMIN OPTION;
SET SESSION AUTHORIZATION administrator;
"""


def from_the_manual(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Servers(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.certificate, self.key = folder, folder / "server.crt", folder / "server.key"
        names = ("root", "owner", "app", "cdc", "dagster", "clickhouse", "bucket", "master")
        self.secrets = {name: secrets.token_hex(24) for name in names}
        self.ports = {name: free_port() for name in ("primary", "standby", "clickhouse", "bucket")}
        self.clickhouse_url = f"http://default:{self.secrets['clickhouse']}@{HOST}:{self.ports['clickhouse']}"

    def start(self):
        if not programs.installed():
            programs.install()
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:{HOST}".split()
        files = ["-keyout", self.key, "-out", self.certificate]
        subprocess.run([program("openssl"), *request, *files], check=True, capture_output=True)
        self._start_bucket()
        self.start_clickhouse()
        self._start_postgres()
        eventually(lambda: listens(self.ports["bucket"]), 90)
        self.root = self._client("s3")
        self.root.create_bucket(Bucket=BUCKET, ObjectLockEnabledForBucket=True)

    def settings(self):
        policy = json.dumps(json.loads(from_the_manual("json").replace("BUCKET", BUCKET)))
        role = self._client("sts").assume_role(
            RoleArn="arn:minio:iam:::role/finance", RoleSessionName="finance", Policy=policy
        )["Credentials"]
        self.secrets["role"] = role["SecretAccessKey"]
        clickhouse = f"https://default:{self.secrets['clickhouse']}@{HOST}:{self._behind_tls('clickhouse')}"
        return {
            "FINANCE_POSTGRES_URL": self.url("finance_app"),
            "FINANCE_POSTGRES_ADMIN_URL": self.url("finance_owner"),
            "FINANCE_POSTGRES_REPLICA_URL": self.url("finance_app", server="standby"),
            "FINANCE_CDC_URL": self.url("finance_cdc"),
            "FINANCE_CLICKHOUSE_URL": clickhouse,
            "FINANCE_CLICKHOUSE_READ_URL": clickhouse,
            "FINANCE_CA_FILE": str(self.certificate),
            "FINANCE_S3_ENDPOINT": f"https://{HOST}:{self._behind_tls('bucket')}",
            "FINANCE_S3_BUCKET": BUCKET,
            "FINANCE_MASTER_SECRET": self.secrets["master"],
            "FINANCE_FIRST_PERIOD": "2024-01",
            "AWS_ACCESS_KEY_ID": role["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": role["SecretAccessKey"],
            "AWS_SESSION_TOKEN": role["SessionToken"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "DAGSTER_HOME": str(self.folder),
            "DAGSTER_POSTGRES_URL": self.url("dagster", "dagster").replace(":", "+psycopg2:", 1),
            "PGPASSFILE": str(self.folder / "pgpass"),
            "no_proxy": HOST,
        }

    def url(self, login, database="finance", server="primary"):
        password, tls = self.secrets[login.removeprefix("finance_")], "sslmode=verify-full&sslrootcert"
        return (
            f"postgresql://{login}:{password}@{HOST}:{self.ports[server]}/{database}?{tls}={self.certificate}"
        )

    def as_root(self, statement, database="finance", server="primary"):
        with psycopg.connect(self.url("root", database, server), autocommit=True) as root:
            cursor = root.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def spawn(self, name, *command, stop=signal.SIGTERM, **options):
        log = self.enter_context((self.folder / f"{name}.log").open("w"))
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        self.callback(process.wait, 60)
        self.callback(process.send_signal, stop)

    def _start_postgres(self):
        primary, standby = self.folder / "primary", self.folder / "standby"
        primary.mkdir(mode=0o700)
        self._hand_over(primary)
        initdb = [program("initdb"), "-U", "root", "-E", "UTF8", "--no-sync", "--auth=reject"]
        subprocess.run(initdb, check=True, capture_output=True, **cluster.launch_options(primary))
        setup = AS_ADMINISTRATOR + from_the_manual("sql")
        setup = re.sub(r"(\w+)_PASSWORD", lambda found: self.secrets[found[1].lower()], setup)
        single = [program("postgres"), "--single", "--exit_on_error=on", "--fsync=off", "postgres"]
        subprocess.run(
            single, input=setup.encode(), check=True, capture_output=True, **cluster.launch_options(primary)
        )
        (primary / "pg_hba.conf").write_text(f"hostssl all,replication all {HOST}/32 scram-sha-256\n")
        shutil.copy(self.certificate, primary)
        shutil.copy(self.key, primary)
        with (primary / "postgresql.conf").open("a") as file:
            file.write(f"listen_addresses = '{HOST}'\nunix_socket_directories = ''\nssl = on\n")
            file.write("wal_level = logical\nmax_slot_wal_keep_size = 1GB\n")
        shutil.copytree(primary, standby)
        (standby / "standby.signal").touch()
        source = f"host={HOST} port={self.ports['primary']} user=root password={self.secrets['root']}"
        (standby / "postgresql.auto.conf").write_text(f"primary_conninfo = '{source}'\n")
        for name, data in (("primary", primary), ("standby", standby)):
            self._hand_over(data)
            command = (program("postgres"), f"--port={self.ports[name]}")
            self.spawn(name, *command, stop=signal.SIGINT, **cluster.launch_options(data))
            eventually(lambda name=name: "ready to accept" in (self.folder / f"{name}.log").read_text())

    def _hand_over(self, folder):
        if os.geteuid() == 0:
            for path in (folder, *folder.rglob("*")):
                shutil.chown(path, "nobody")

    def _start_bucket(self):
        variables = {"MINIO_ROOT_USER": "root", "MINIO_ROOT_PASSWORD": self.secrets["bucket"]}
        variables |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
        options = ("--address", f"{HOST}:{self.ports['bucket']}", "--certs-dir", self.folder / "none")
        command = (program("minio"), "server", "--quiet", *options, self.folder / "bucket")
        self.spawn("bucket", *command, env=variables | {"HOME": str(self.folder)})

    def start_clickhouse(self, read_only=("max_partitions_per_insert_block",)):
        """It lets no query change those settings, and by default drops nothing that holds a row."""
        (self.folder / "clickhouse/config.d").mkdir(parents=True)
        constraints = "".join(f"<{name}><readonly/></{name}>" for name in read_only)
        (self.folder / "users.xml").write_text(
            f"<clickhouse><profiles><default><constraints>{constraints}</constraints></default></profiles>"
            "<users><default><no_password/><profile>default</profile>"
            "<grants><query>GRANT ALL ON *.*</query></grants></default></users></clickhouse>"
        )
        (self.folder / "clickhouse/config.d/limits.xml").write_text(
            f"<clickhouse><users_config>{self.folder}/users.xml</users_config>"
            "<max_table_size_to_drop>1</max_table_size_to_drop>"
            "<max_partition_size_to_drop>1</max_partition_size_to_drop></clickhouse>"
        )
        variables = {
            "FINANCE_HOME": str(self.folder),
            "FINANCE_CLICKHOUSE_URL": self.clickhouse_url,
            "FINANCE_S3_ENDPOINT": f"http://{HOST}:{self.ports['bucket']}",
            "FINANCE_S3_BUCKET": BUCKET,
            "FINANCE_S3_ACCESS_KEY": "root",
            "FINANCE_S3_SECRET_KEY": self.secrets["bucket"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": HOST,
        }
        self.spawn(
            "clickhouse", sys.executable, "-m", "finance_assets.local.front", env=os.environ | variables
        )
        eventually(lambda: listens(self.ports["clickhouse"]), 90)

    def _client(self, service):
        return boto3.client(
            service,
            endpoint_url=f"http://{HOST}:{self.ports['bucket']}",
            region_name="us-east-1",
            aws_access_key_id="root",
            aws_secret_access_key=self.secrets["bucket"],
        )

    def _behind_tls(self, name):
        """The port of a proxy that ends TLS, as a load balancer would."""

        async def pass_on(reader, writer):
            with suppress(OSError):
                while data := await reader.read(1 << 16):
                    writer.write(data)
                    await writer.drain()
            writer.close()

        async def serve(from_client, to_client):
            from_server, to_server = await asyncio.open_connection(HOST, self.ports[name])
            await asyncio.gather(pass_on(from_client, to_server), pass_on(from_server, to_client))

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(serve, HOST, 0, ssl=context))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        self.callback(loop.call_soon_threadsafe, server.close)
        return server.sockets[0].getsockname()[1]
