//! How clients get into a Redis: freely, or with a password, and with TLS or without.

use tokio::process::Command;

use super::Redis;
use crate::folder::Folder;
use crate::port::Port;
use crate::{Authority, Error, Settings, process, programs};

#[derive(Clone, Default)]
pub(super) struct Access {
    pub password: Option<String>,
    tls: Option<Authority>,
}

impl Access {
    pub fn with_password(tls: Option<&Authority>) -> Self {
        Self { password: Some(crate::random_password()), tls: tls.cloned() }
    }

    /// The first lines of `redis.conf`. Writes the files that they name.
    pub fn configure(&self, folder: &Folder, port: &Port) -> Result<String, Error> {
        let mut config = "bind 127.0.0.1\n".to_owned();
        if let Some(password) = &self.password {
            config += &format!("requirepass {password}\n");
        }
        let Some(authority) = &self.tls else {
            return Ok(config + &format!("port {}\n", port.number()));
        };
        authority.install(folder)?;
        let ca_file = authority.ca_file();
        std::fs::copy(ca_file, folder.join("ca.pem")).map_err(Error::file("copy", ca_file))?;
        Ok(config
            + &format!("port 0\ntls-port {}\n", port.number())
            + "tls-cert-file server.pem\ntls-key-file server.pem\ntls-ca-cert-file ca.pem\n\
               tls-auth-clients no\ntls-replication yes\ntls-cluster yes\n")
    }

    /// `topology` is empty, `+sentinel` or `+cluster`.
    pub fn url(&self, topology: &str, nodes: &[Redis]) -> String {
        let scheme = if self.tls.is_some() { "rediss" } else { "redis" };
        let login =
            self.password.as_ref().map(|password| format!(":{password}@")).unwrap_or_default();
        let addresses: Vec<_> = nodes.iter().map(|node| node.address().to_string()).collect();
        format!("{scheme}{topology}://{login}{}", addresses.join(","))
    }

    pub fn settings(&self, url: String) -> Settings {
        let ca_file = self
            .tls
            .as_ref()
            .map(|tls| ("SECKILL_REDIS_CA_FILE", tls.ca_file().display().to_string()));
        [("SECKILL_REDIS_URL", url)].into_iter().chain(ca_file).collect()
    }

    pub async fn run_cli(&self, port: &Port, words: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(programs::redis("cli").await?);
        command
            .args(["-e", "-h", "127.0.0.1", "-p", &port.number().to_string()])
            .env_remove("REDISCLI_AUTH");
        if let Some(password) = &self.password {
            command.env("REDISCLI_AUTH", password);
        }
        if let Some(tls) = &self.tls {
            command.args(["--tls", "--cacert"]).arg(tls.ca_file());
        }
        process::ask(command.args(words)).await
    }
}
