//! Handles the `OTEL_EXPORTER_OTLP_*` variables that the SDK would ignore. Each either takes
//! effect, or is named in a warning or an error.

use std::time::Duration;

use reqwest::{Certificate, Identity, blocking::Client};

use crate::SetupError;

/// OpenTelemetry's default.
const TIMEOUT_MS: u64 = 10_000;

/// `TRACES` or `METRICS`, as in the variables' names.
#[derive(Clone, Copy)]
pub(crate) struct Signal(pub &'static str);

/// A variable that is set.
struct Setting {
    name: String,
    value: String,
}

impl Signal {
    /// The client to export with, or `None` if this signal is not exported.
    pub(crate) fn client(self) -> Result<Option<Client>, SetupError> {
        // The SDK itself reads neither of the off switches.
        let is =
            |name: &str, value| variable(name).is_some_and(|it| it.eq_ignore_ascii_case(value));
        let off =
            is("OTEL_SDK_DISABLED", "true") || is(&format!("OTEL_{}_EXPORTER", self.0), "none");
        let Some(endpoint) = self.setting("ENDPOINT").filter(|_| !off) else { return Ok(None) };
        self.check_transport(&endpoint)?;

        let timeout = self.setting("TIMEOUT").and_then(|timeout| timeout.value.parse().ok());
        let mut client =
            Client::builder().timeout(Duration::from_millis(timeout.unwrap_or(TIMEOUT_MS)));
        if let Some(file) = self.setting("CERTIFICATE") {
            client = client.tls_certs_only(certificates(&file)?);
        }
        if let Some(identity) = self.identity()? {
            client = client.identity(identity);
        }
        // The blocking client may not be built on an async thread.
        let built = std::thread::spawn(|| client.build()).join();
        let built = built.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        built.map(Some).map_err(SetupError::OtlpClient)
    }

    fn check_transport(self, endpoint: &Setting) -> Result<(), SetupError> {
        if let Some(protocol) = self.setting("PROTOCOL") {
            if protocol.is("grpc") {
                return Err(protocol.refuse(
                    "asks for gRPC, which seckill does not speak; use http/protobuf and the \
                     collector's HTTP port, usually 4318",
                ));
            }
            protocol.warn_unless(&["http/protobuf"], "seckill exports http/protobuf");
        }
        if let Some(compression) = self.setting("COMPRESSION") {
            compression.warn_unless(&["gzip", "none"], "seckill knows only gzip");
        }
        let scheme = endpoint.value.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        match scheme.as_deref() {
            Some("http" | "https") => Ok(()),
            _ => Err(endpoint.refuse("must start with http:// or https://")),
        }
    }

    fn identity(self) -> Result<Option<Identity>, SetupError> {
        match (self.setting("CLIENT_CERTIFICATE"), self.setting("CLIENT_KEY")) {
            (None, None) => Ok(None),
            (Some(certificate), Some(key)) => {
                certificates(&certificate)?;
                let pem = [key.read()?, certificate.read()?].join(&b'\n');
                Identity::from_pem(&pem).map(Some).map_err(|_| key.refuse("holds no PEM key"))
            }
            (Some(alone), None) => Err(alone.refuse("needs OTEL_EXPORTER_OTLP_CLIENT_KEY")),
            (None, Some(alone)) => Err(alone.refuse("needs OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE")),
        }
    }

    /// The signal's own variable, or else the general one.
    fn setting(self, suffix: &str) -> Option<Setting> {
        let names = [format!("{}_{suffix}", self.0), suffix.to_owned()];
        names
            .into_iter()
            .map(|name| format!("OTEL_EXPORTER_OTLP_{name}"))
            .find_map(|name| Some(Setting { value: variable(&name)?.trim().to_owned(), name }))
    }
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn certificates(file: &Setting) -> Result<Vec<Certificate>, SetupError> {
    let found = Certificate::from_pem_bundle(&file.read()?).ok().filter(|all| !all.is_empty());
    found.ok_or_else(|| file.refuse("holds no PEM certificate"))
}

impl Setting {
    fn is(&self, value: &str) -> bool {
        self.value.eq_ignore_ascii_case(value)
    }

    fn read(&self) -> Result<Vec<u8>, SetupError> {
        let unreadable = |source| SetupError::OtlpFile { variable: self.name.clone(), source };
        std::fs::read(&self.value).map_err(unreadable)
    }

    /// It never quotes the value: an endpoint may hold a password.
    fn refuse(&self, problem: &'static str) -> SetupError {
        SetupError::OtlpVariable { variable: self.name.clone(), problem }
    }

    /// Warns about an unknown value and does not fail. Use it where ignoring the value still gets
    /// the data to the collector.
    fn warn_unless(&self, known: &[&str], reason: &str) {
        if !known.iter().any(|value| self.is(value)) {
            tracing::warn!(variable = self.name, value = self.value, "ignored: {reason}");
        }
    }
}
