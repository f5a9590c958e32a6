"""Real servers with TLS, passwords and a cluster. Each function takes a scratch folder of its own."""

import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import redis
import trustme
from cryptography.hazmat.primitives import serialization

from lahjat.streams.local.kafka import Kafka
from lahjat.streams.local.ports import HOST, free_port
from lahjat.streams.local.redis import Redis

USERNAME = "tagger"
PASSWORD = "open-sesame-4821"
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
PROTOCOLS = ("SSL", "SASL_PLAINTEXT", "SASL_SSL")


@dataclass(frozen=True)
class Certificates:
    ca: Path
    server: Path  # Key and certificate, for 127.0.0.1 and localhost.
    client: Path  # Key and certificate.


def make_certificates(folder):
    """A throwaway authority and what it signed, as PEM files."""
    folder.mkdir(parents=True, exist_ok=True)
    authority = trustme.CA()
    files = Certificates(folder / "ca.pem", folder / "server.pem", folder / "client.pem")
    authority.cert_pem.write_to_path(files.ca)
    files.server.write_bytes(_pem(authority.issue_cert(HOST, "localhost")))
    files.client.write_bytes(_pem(authority.issue_cert("client.test")))
    return files


def _pem(issued):
    # Kafka reads keys only as PKCS #8.
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return key + issued.cert_chain_pems[0].bytes()


@contextmanager
def secure_kafka(folder, certificates):
    """Yields each security protocol's address, PLAINTEXT included. The SASL ones take all MECHANISMS."""
    addresses = {protocol: f"{HOST}:{free_port()}" for protocol in PROTOCOLS}
    listeners = ",".join(f"{protocol}://{address}" for protocol, address in addresses.items())
    config = {
        "listeners": listeners,
        "advertised.listeners": listeners,
        "listener.security.protocol.map": ",".join(
            ["CONTROLLER:PLAINTEXT", "PLAINTEXT:PLAINTEXT", *(f"{name}:{name}" for name in PROTOCOLS)]
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificates.server,
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": certificates.ca,
        "ssl.client.auth": "requested",
        "sasl.enabled.mechanisms": ",".join(MECHANISMS),
    }
    plain = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}";'
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    for listener in ("sasl_plaintext", "sasl_ssl"):
        for mechanism in MECHANISMS:
            key = f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config"
            config[key] = plain if mechanism == "PLAIN" else scram
    kafka = Kafka(folder, config=config)
    kafka.format_options = [
        f"--add-scram={mechanism}=[name={USERNAME},password={PASSWORD}]" for mechanism in MECHANISMS[1:]
    ]
    with kafka:
        yield {"PLAINTEXT": kafka.address, **addresses}


@contextmanager
def redis_with_password(folder):
    """Yields a URL that holds the password."""
    with Redis(folder, config={"requirepass": PASSWORD}) as server:
        yield f"redis://:{PASSWORD}@{HOST}:{server.port}"


@contextmanager
def redis_with_tls(folder, certificates):
    """Yields a rediss:// URL. Add `?ssl_ca_certs=` and the authority's path to trust the server."""
    port = free_port()
    config = {
        "port": 0,
        "tls-port": port,
        "tls-cert-file": certificates.server,
        "tls-key-file": certificates.server,
        "tls-ca-cert-file": certificates.ca,
        "tls-auth-clients": "optional",
    }
    with Redis(folder, port, config=config):
        yield f"rediss://{HOST}:{port}"


@contextmanager
def redis_cluster(folder):
    """Yields three running `Redis` objects that share the slots. Any one's `address` reaches the cluster."""
    bounds = [0, 5461, 10922, 16384]
    with ExitStack() as stack:
        nodes, clients = [], []
        for index in range(3):
            config = {"cluster-enabled": "yes", "cluster-port": free_port(), "cluster-announce-ip": HOST}
            node = stack.enter_context(Redis(folder / f"node-{index}", config=config))
            client = stack.enter_context(redis.from_url(node.address))
            client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", bounds[index], bounds[index + 1] - 1)
            for other in nodes:
                client.execute_command("CLUSTER", "MEET", HOST, other.port, other.config["cluster-port"])
            nodes.append(node)
            clients.append(client)
        deadline = time.monotonic() + 60
        while any(client.execute_command("CLUSTER INFO")["cluster_state"] != "ok" for client in clients):
            assert time.monotonic() < deadline, "the Redis nodes did not form a cluster"
            time.sleep(0.1)
        yield nodes
