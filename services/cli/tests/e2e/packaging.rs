//! The shape of the workspace, and what the container files refer to.

use std::process::Command;

use serde_json::Value;

use crate::support::{binary, read_repository, repository};

fn output(command: &mut Command) -> String {
    let output = command.current_dir(repository()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_driver_is_known_to_one_crate_and_the_api_cannot_reach_kafka() {
    let metadata =
        output(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let users_of = |name: &str| {
        let uses = |package: &&Value| {
            let mut dependencies = package["dependencies"].as_array().unwrap().iter();
            dependencies.any(|it| it["name"] == name && it["kind"] != "dev")
        };
        let users = metadata["packages"].as_array().unwrap().iter().filter(uses);
        let mut users: Vec<_> = users.map(|package| package["name"].as_str().unwrap()).collect();
        users.sort_unstable();
        users
    };
    assert_eq!(users_of("redis"), ["seckill-stock"]);
    assert_eq!(users_of("rdkafka"), ["seckill-events"]);
    for driver in ["tokio-postgres", "deadpool-postgres"] {
        assert_eq!(users_of(driver), ["seckill-ledger"]);
    }
    for role in ["relay", "consumer", "reconciler", "notifier", "console"] {
        assert_eq!(users_of(&format!("seckill-{role}")), ["seckill"]);
    }
    // These tools sign tokens or check vouchers as the api does.
    assert_eq!(
        users_of("seckill-api"),
        ["seckill", "seckill-client", "seckill-import", "seckill-rehearsal"]
    );
    assert_eq!(users_of("seckill-import"), ["seckill", "seckill-console"]);
    for tool in ["audit", "check", "rehearsal", "status"] {
        assert_eq!(users_of(&format!("seckill-{tool}")), ["seckill"]);
    }
    assert_eq!(
        users_of("seckill-events"),
        [
            "seckill",
            "seckill-audit",
            "seckill-check",
            "seckill-consumer",
            "seckill-notifier",
            "seckill-reconciler",
            "seckill-relay"
        ]
    );
    assert_eq!(
        users_of("seckill-stock"),
        ["seckill", "seckill-api", "seckill-audit", "seckill-check", "seckill-reconciler"]
    );
    assert!(
        !users_of("seckill-ledger").iter().any(|user| [
            "seckill-stock",
            "seckill-events",
            "seckill-console"
        ]
        .contains(user))
    );
}

#[test]
fn the_container_files_name_only_what_exists() {
    let (compose, dockerfile) =
        (read_repository("docker/compose.yaml"), read_repository("docker/Dockerfile"));
    let values = |start: &str| {
        let values: Vec<_> =
            compose.lines().filter_map(|line| line.trim().strip_prefix(start)).collect();
        assert!(!values.is_empty(), "no line starts with {start}");
        values
    };

    let commands = values("command: [").into_iter().map(|rest| rest.trim_end_matches(']'));
    let help: String =
        commands.map(|name| output(Command::new(binary()).args([name, "--help"]))).collect();
    let both = format!("{compose}{dockerfile}");
    for word in both.split(|c: char| !c.is_ascii_uppercase() && c != '_') {
        assert!(
            !word.starts_with("SECKILL_")
                || help.split([' ', '\n', '=', ']']).any(|known| known == word),
            "{word}"
        );
    }
    for mount in values("- ../") {
        assert!(repository().join(mount.split(':').next().unwrap()).exists(), "{mount}");
    }
    for copy in dockerfile
        .lines()
        .filter_map(|line| line.strip_prefix("COPY "))
        .filter(|it| !it.starts_with("--"))
    {
        assert!(
            copy.split(' ').rev().skip(1).all(|path| repository().join(path).exists()),
            "{copy}"
        );
    }
    assert!(
        values("ports: ")
            .iter()
            .all(|port| port.starts_with("[\"127.0.0.1:") && !port.contains(','))
    );
    assert!(
        values("image: ").iter().all(|image| image.contains(':') && !image.ends_with("latest"))
    );

    let services = compose.split("\n\n").filter(|service| service.contains("\n    image: "));
    let restarted = services.filter(|service| service.contains("\n    restart: unless-stopped"));
    assert_eq!(restarted.count(), values("image: ").len(), "a server has no restart policy");

    let provisioned = [
        "prometheus/prometheus.yml",
        "collector.yml",
        "grafana/provisioning/datasources/seckill.yml",
    ];
    let provisioned =
        provisioned.map(|file| read_repository(&format!("observability/{file}"))).concat();
    for address in
        provisioned.split("http://").skip(1).chain(provisioned.split("targets: [\"").skip(1))
    {
        let host = address.split(':').next().unwrap();
        assert!(compose.contains(&format!("\n  {host}:\n")), "there is no service {host}");
    }
}
