//! The Kubernetes manifests fit the product. `.ci/run` holds them against Kubernetes's own schemas.

use crate::support::{Shop, read_repository};

const ROLES: [&str; 6] = ["api", "relay", "consumer", "reconciler", "notifier", "console"];
/// How long a stopping api waits for the requests in hand, after its grace.
const DRAIN_SECONDS: u64 = 20;

/// What follows each `start` in the manifest, up to the end of that value.
fn values<'a>(manifest: &'a str, start: &str) -> Vec<&'a str> {
    let rests = manifest.split(start).skip(1);
    rests.filter_map(|rest| rest.split(['\n', ']', '}', '"']).next()).collect()
}

fn manifest(name: &str) -> String {
    read_repository(&format!("docker/kubernetes/{name}.yaml"))
}

fn arguments(manifest: &str) -> Vec<&str> {
    values(manifest, "args: [")[0].split(", ").collect()
}

#[tokio::test]
async fn the_pods_commands_run_and_answer_their_probes() {
    let shop = Shop::unmigrated(Vec::new()).await;
    shop.run(&arguments(&manifest("migrate"))).await.expect_code(0);
    for name in ROLES {
        let manifest = manifest(&format!("roles/{name}"));
        assert_eq!(arguments(&manifest), [name]);
        let help = shop.run(&[name, "--help"]).await.expect_code(0).stdout;
        for word in manifest.split(|c: char| !c.is_ascii_uppercase() && c != '_') {
            let is_known = help.split([' ', '\n', '=', ']']).any(|known| known == word);
            assert!(is_known || !word.starts_with("SECKILL_"), "{name} does not read {word}");
        }

        let role = shop.start_with(name, &[("SECKILL_CONSOLE_LISTEN", "127.0.0.1:0")]).await;
        let probes = values(&manifest, "httpGet: {path: ");
        assert_eq!(probes.len(), 2, "{name}");
        for probe in probes {
            role.ops()
                .get(probe.strip_suffix(", port: ops").unwrap())
                .patiently()
                .await
                .expect(200);
        }
        for port in values(&manifest, "containerPort: ") {
            let settings = read_repository("docker/Dockerfile") + &manifest;
            assert!(
                settings.contains(&format!("0.0.0.0:{port}")),
                "{name} does not listen on {port}"
            );
        }
    }
}

#[test]
fn an_api_pod_is_not_killed_before_it_has_drained() {
    let manifest = manifest("roles/api");
    let number = |start| values(&manifest, start)[0].parse::<u64>().unwrap();
    let grace_seconds = number("SECKILL_SHUTDOWN_GRACE_MS, value: \"") / 1_000;
    assert!(number("terminationGracePeriodSeconds: ") > grace_seconds + DRAIN_SECONDS);
}
