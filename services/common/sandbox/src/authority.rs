//! A throwaway certificate authority for the servers that speak TLS.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::folder::Folder;

/// Its servers' certificate names `127.0.0.1` alone, so `localhost` is a wrong host name for them.
#[derive(Clone)]
pub struct Authority {
    ca_file: PathBuf,
    /// The servers' key, then their certificate.
    server_pem: String,
}

impl Authority {
    /// Makes new keys, and writes the root certificate into `dir`.
    #[cfg(feature = "certificates")]
    pub fn create(dir: &Path) -> Result<Self, Error> {
        let (ca_pem, server_pem) = issue().map_err(Error::Certificate)?;
        Ok(Self { ca_file: Folder::claim(dir)?.write("ca.pem", &ca_pem)?, server_pem })
    }

    pub fn ca_file(&self) -> &Path {
        &self.ca_file
    }

    /// Writes `server.pem`, which each of the servers takes as both its key and its certificate.
    pub(crate) fn install(&self, folder: &Folder) -> Result<PathBuf, Error> {
        folder.write("server.pem", &self.server_pem)
    }
}

#[cfg(feature = "certificates")]
fn issue() -> Result<(String, String), rcgen::Error> {
    use rcgen::{
        BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
        KeyPair, KeyUsagePurpose,
    };

    let mut ca = CertificateParams::default();
    ca.distinguished_name
        .push(DnType::CommonName, format!("seckill sandbox {:08x}", rand::random::<u32>()));
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let ca_key = KeyPair::generate()?;
    let ca_pem = ca.self_signed(&ca_key)?.pem();

    let mut server = CertificateParams::new(["127.0.0.1".to_owned()])?;
    server.distinguished_name.push(DnType::CommonName, "seckill sandbox server");
    // Redis nodes show the same certificate when they call each other.
    server.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    server.use_authority_key_identifier_extension = true;
    let server_key = KeyPair::generate()?;
    let certificate = server.signed_by(&server_key, &Issuer::new(ca, ca_key))?;
    Ok((ca_pem, server_key.serialize_pem() + &certificate.pem()))
}
