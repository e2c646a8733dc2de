"""Reading from a log what its program could not reach."""

import pytest

from playbooks.common.dependencies import configured_addresses
from playbooks.common.failed_calls import Address, failed_calls

REFUSED = "dial tcp 192.0.2.9:5432: connect: connection refused"


@pytest.mark.parametrize(
    ("line", "host"),
    [
        (f"main.go:41: {REFUSED}", "192.0.2.9"),
        ("dial tcp [2001:db8::9]:5432: connect: no route to host", "2001:db8::9"),
        ("read tcp 192.0.2.7:41234->192.0.2.9:5432: i/o timeout", "192.0.2.9"),
        ("failed to connect to `host=db user=shop database=shop`: dial error", "db"),
        ("Caused by: java.net.UnknownHostException: db.shop", "db.shop"),
        ("io.netty.channel.AnnotatedConnectException: Connection refused: db/192.0.2.9:6379", "db"),
        ("Connection to node -1 (db/192.0.2.9:9092) could not be established.", "db"),
        ("RedisConnectionException: Unable to connect to db/<unresolved>:6379", "db"),
        ("SQLServerException: The TCP/IP connection to the host db, port 1433 has failed.", "db"),
        ("OperationalError: (2003, \"Can't connect to MySQL server on 'db' ([Errno 111])\")", "db"),
        ("redis.exceptions.ConnectionError: Error 111 connecting to db:6379. Connection refused.", "db"),
        ("ConnectionRefusedError: [Errno 111] Connect call failed ('192.0.2.9', 5432)", "192.0.2.9"),
        ("ConnectionError: HTTPConnectionPool(host='db', port=80): Max retries exceeded", "db"),
        ("Error: connect ETIMEDOUT 192.0.2.9:3306", "192.0.2.9"),
        ("Error: getaddrinfo EAI_AGAIN db", "db"),
        ("Error: P1001: Can't reach database server at `db`:`5432`", "db"),
        ("cannot connect to amqp://shop:hunter2@db/orders", "db"),
    ],
)
def test_the_address_is_read_from_each_runtimes_words(line, host):
    assert failed_calls([line]).addresses[0].host == host


@pytest.mark.parametrize(
    "log",
    [
        ["using db:5432"],
        ["dial tcp 127.0.0.1:5432: connect: connection refused"],
        ["Error: connect ECONNREFUSED ::1:5432"],
        ['connection to server at "db", port 5432 failed: FATAL: password authentication failed'],
        ["http: TLS handshake error from 192.0.2.1:4000: i/o timeout"],
        ["write tcp 192.0.2.7:8080->192.0.2.1:51234: i/o timeout"],
        [f"traces export: {REFUSED}"],
        [REFUSED, "connected to the database"],
        [f"WARN no cache: {REFUSED}", "panic: assignment to entry in nil map"],
    ],
)
def test_a_call_that_did_not_stop_the_program_does_not_count(log):
    assert not failed_calls(log)


@pytest.mark.parametrize(
    "after",
    ["Connected to cache:6379", "not connected", "FATAL giving up after 5 attempts", "Node.js v22.1.0"],
)
def test_a_call_counts_until_it_succeeds(after):
    assert failed_calls([f"WARN {REFUSED}", after])


def test_settings_give_their_hosts_and_ports_but_not_their_other_words():
    env = {"DB_HOST": "db", "DB_PORT": "5432", "DB_USER": "web", "CACHE": "redis://:1234@cache:6379/0"}
    container = {
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "args": ["serve", "--brokers=a:9092,b:9092", "--search-host", "search"],
    }
    expected = [("db", 0), ("", 5432), ("cache", 6379), ("a", 9092), ("b", 9092), ("search", 0)]
    assert configured_addresses({"containers": [container]}) == [Address(*each) for each in expected]


@pytest.mark.parametrize(
    "line",
    [
        "ModuleNotFoundError: No module named 'orjson'",
        "java.io.FileNotFoundException: /etc/app/rates.csv",
        "jinja2.exceptions.TemplateNotFound: index.html",
        "CompileTimedOutError: rules.wasm",
    ],
)
def test_an_error_code_is_not_read_into_a_longer_word(line):
    assert not failed_calls([line])


def test_a_name_that_only_contains_a_telemetry_word_is_a_dependency():
    assert failed_calls(["connect ECONNREFUSED hotel-db:5432"])
    assert configured_addresses({"containers": [{"env": [{"name": "HOTEL_HOST", "value": "db"}]}]})
    assert not configured_addresses({"containers": [{"env": [{"name": "APP_OTEL_HOST", "value": "db"}]}]})


@pytest.mark.parametrize(
    "line",
    [
        "org.postgresql.util.PSQLException: Verbindung zu db.example.com:5432 verweigert.",
        "ERROR 无法访问缓存 cache:6379",
        'level=error msg="sin respuesta" addr=192.0.2.9:27017',
        "Erreur de la base (SQLSTATE 08006)",
        "OSError: [Errno 113] Aucun chemin d'accès pour atteindre l'hôte cible",
        "SqlException (0x80131904): An error occurred while establishing a connection to SQL Server.",
    ],
)
def test_a_failed_call_is_known_by_its_port_or_code_in_any_language(line):
    assert failed_calls([line])


@pytest.mark.parametrize(
    "line",
    [
        "INFO establishing a connection to db:5432",
        "INFO store=db:5432 errors=0 on_error=retry",
        "FATAL listen tcp 0.0.0.0:6379: bind: address already in use",
        "SyntaxError: unexpected token in bundle.js:5432",
        "ERROR bad value in rules.yaml:12",
        "ERROR: syntax error at end of input (SQLSTATE 42601)",
    ],
)
def test_other_lines_with_a_port_or_code_are_no_failed_call(line):
    assert not failed_calls([line])


def test_an_exception_class_that_cannot_be_loaded_is_no_failed_call():
    assert not failed_calls(["    from redis import ConnectionError, Busy", "ImportError: no name 'Busy'"])
    assert not failed_calls(["java.lang.NoClassDefFoundError: com/acme/ConnectionException"])
