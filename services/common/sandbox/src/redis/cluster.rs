//! A Redis Cluster of three primaries, with a password.

use std::path::Path;

use super::{Access, Redis};
use crate::port::Port;
use crate::server::wait_until;
use crate::{Authority, Error, Settings};

const NODES: usize = 3;

pub struct RedisCluster {
    nodes: Vec<Redis>,
    access: Access,
    _bus_ports: Vec<Port>,
}

impl RedisCluster {
    /// `dir` must be new, since the nodes store each other's ports.
    pub async fn start(dir: &Path, tls: Option<&Authority>) -> Result<Self, Error> {
        let access = Access::with_password(tls);
        let (mut nodes, mut bus_ports) = (Vec::new(), Vec::new());
        for number in 1..=NODES {
            let bus = Port::claim()?;
            let directives =
                [("cluster-enabled", "yes"), ("cluster-port", &bus.number().to_string())];
            nodes.push(
                Redis::start_data(&dir.join(format!("node-{number}")), &access, &directives)
                    .await?,
            );
            bus_ports.push(bus);
        }
        let addresses: Vec<_> = nodes.iter().map(|node| node.address().to_string()).collect();
        let mut create = vec!["--cluster-yes", "--cluster", "create"];
        create.extend(addresses.iter().map(String::as_str));
        nodes[0].command(&create).await?;
        for node in &nodes {
            let serving = || async {
                Ok(node.command(&["CLUSTER", "INFO"]).await?.contains("cluster_state:ok"))
            };
            wait_until("the Redis Cluster serves every slot", serving).await?;
        }
        Ok(Self { nodes, access, _bus_ports: bus_ports })
    }

    pub fn nodes(&self) -> &[Redis] {
        &self.nodes
    }

    pub fn settings(&self) -> Settings {
        self.access.settings(self.access.url("+cluster", &self.nodes))
    }

    pub async fn stop(&self) {
        for node in &self.nodes {
            node.stop().await;
        }
    }
}
