//! A client listener with TLS and SASL/SCRAM, as managed Kafka services have.

use std::path::PathBuf;

use crate::folder::Folder;
use crate::port::Port;
use crate::{Authority, Error};

pub(super) struct Login {
    pub port: Port,
    pub password: String,
    ca_file: PathBuf,
}

impl Login {
    pub const CONFIG: &str = "ssl.keystore.type=PEM\nssl.keystore.location=server.pem\n\
        sasl.enabled.mechanisms=SCRAM-SHA-512\n\
        listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
        org.apache.kafka.common.security.scram.ScramLoginModule required;\n";

    pub fn prepare(folder: &Folder, authority: &Authority) -> Result<Self, Error> {
        authority.install(folder)?;
        Ok(Self {
            port: Port::claim()?,
            password: folder.password()?,
            ca_file: authority.ca_file().to_owned(),
        })
    }

    /// Has the storage tool create the user.
    pub fn format_argument(&self) -> String {
        format!("--add-scram=SCRAM-SHA-512=[name=seckill,password={}]", self.password)
    }

    /// For librdkafka, one on each line.
    pub fn client_properties(&self) -> String {
        format!(
            "security.protocol=sasl_ssl\nsasl.mechanism=SCRAM-SHA-512\nsasl.username=seckill\nsasl.password={}\n\
             ssl.ca.location={}",
            self.password,
            self.ca_file.display()
        )
    }
}
