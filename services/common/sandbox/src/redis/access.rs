//! How clients get into a Redis: freely, or with a password, and with TLS or without.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::Redis;
#[cfg(feature = "test-servers")]
use crate::Authority;
use crate::folder::Folder;
use crate::port::Port;
use crate::{Error, Settings, programs};

const CLI_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub(super) struct Access {
    pub password: Option<String>,
    /// What clients trust, if they must use TLS.
    ca_file: Option<PathBuf>,
    #[cfg(feature = "test-servers")]
    authority: Option<Authority>,
}

impl Access {
    #[cfg(feature = "test-servers")]
    pub fn with_password(tls: Option<&Authority>) -> Self {
        Self {
            password: Some(crate::random_password()),
            ca_file: tls.map(|authority| authority.ca_file().to_owned()),
            authority: tls.cloned(),
        }
    }

    /// The first lines of `redis.conf`. Writes the files that they name.
    pub fn configure(&self, folder: &Folder, port: &Port) -> Result<String, Error> {
        let mut config = "bind 127.0.0.1\n".to_owned();
        if let Some(password) = &self.password {
            config += &format!("requirepass {password}\n");
        }
        let Some(ca_file) = &self.ca_file else {
            return Ok(config + &format!("port {}\n", port.number()));
        };
        #[cfg(feature = "test-servers")]
        if let Some(authority) = &self.authority {
            authority.install(folder)?;
        }
        std::fs::copy(ca_file, folder.join("ca.pem")).map_err(Error::file("copy", ca_file))?;
        Ok(config
            + &format!("port 0\ntls-port {}\n", port.number())
            + "tls-cert-file server.pem\ntls-key-file server.pem\ntls-ca-cert-file ca.pem\n\
               tls-auth-clients no\ntls-replication yes\ntls-cluster yes\n")
    }

    /// `topology` is empty, `+sentinel` or `+cluster`.
    pub fn url(&self, topology: &str, nodes: &[Redis]) -> String {
        let scheme = if self.ca_file.is_some() { "rediss" } else { "redis" };
        let login =
            self.password.as_ref().map(|password| format!(":{password}@")).unwrap_or_default();
        let addresses: Vec<_> = nodes.iter().map(|node| node.address().to_string()).collect();
        format!("{scheme}{topology}://{login}{}", addresses.join(","))
    }

    pub fn settings(&self, url: String) -> Settings {
        let ca_file =
            self.ca_file.as_ref().map(|file| ("SECKILL_REDIS_CA_FILE", file.display().to_string()));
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
        if let Some(ca_file) = &self.ca_file {
            command.args(["--tls", "--cacert"]).arg(ca_file);
        }
        let run = command.args(words).stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(CLI_LIMIT, run)
            .await
            .unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()));
        let output = output.map_err(Error::io("run redis-cli"))?;
        let text =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
        if output.status.success() { Ok(text) } else { Err(Error::RedisRefused(text)) }
    }
}
