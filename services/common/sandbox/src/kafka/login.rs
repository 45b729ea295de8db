//! A client listener with TLS and SASL/SCRAM, as managed Kafka services have.

use std::net::SocketAddr;
use std::path::Path;

use super::{Kafka, Login, Quorum, Seat};
use crate::folder::Folder;
use crate::port::Port;
use crate::{Authority, Error};

const CONFIG: &str = "ssl.keystore.type=PEM\nssl.keystore.location=server.pem\n\
    sasl.enabled.mechanisms=SCRAM-SHA-512\n\
    listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
    org.apache.kafka.common.security.scram.ScramLoginModule required;\n";

impl Kafka {
    /// A node whose clients use TLS and log in with SASL/SCRAM. `dir` must not hold a plain node's data.
    /// `extra` holds broker settings by their names in `server.properties`.
    pub async fn start_secure(
        dir: &Path,
        authority: &Authority,
        extra: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let (folder, seat) = (Folder::claim(dir)?, Seat::claim(1)?);
        let login = Login::prepare(&folder, authority)?;
        Self::launch(folder, &Quorum::of(&[&seat]), seat, Some(login), extra).await
    }

    /// The listener that needs no login. Its clients are `User:ANONYMOUS`.
    pub fn plain_address(&self) -> SocketAddr {
        self.seat.broker.address()
    }
}

impl Login {
    fn prepare(folder: &Folder, authority: &Authority) -> Result<Self, Error> {
        authority.install(folder)?;
        let password = folder.password()?;
        Ok(Self {
            port: Port::claim()?,
            config: CONFIG,
            format_argument: format!(
                "--add-scram=SCRAM-SHA-512=[name=seckill,password={password}]"
            ),
            client_properties: format!(
                "security.protocol=sasl_ssl\nsasl.mechanism=SCRAM-SHA-512\nsasl.username=seckill\n\
                 sasl.password={password}\nssl.ca.location={}",
                authority.ca_file().display()
            ),
            password,
        })
    }
}
