//! What can go wrong with Postgres, and whether trying again can help.

use std::time::Duration;

use deadpool::managed::PoolError;
use seckill_domain::VoucherId;
use tokio_postgres::error::SqlState;

/// An operation that did not complete.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot get a connection to Postgres")]
    Connect(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("Postgres failed `{operation}`")]
    Statement { operation: &'static str, source: tokio_postgres::Error },
    #[error("Postgres did not answer `{operation}` within {after:?}")]
    Silent { operation: &'static str, after: Duration },
    #[error("it is unknown whether the transaction committed")]
    OutcomeUnknown(#[source] Box<Error>),
    #[error("Postgres has not confirmed that its synchronous standby has the data")]
    Unreplicated,
    #[error("this Postgres server is read-only")]
    ReadOnly,
    #[error("another transaction keeps a row of voucher {} locked; see pg_stat_activity", .0.first().map_or("", VoucherId::as_str))]
    Locked(Vec<VoucherId>),
    #[error(
        "Postgres has restarted or failed over, and a reconciler has yet to look for lost commits"
    )]
    Unchecked,
    #[error("a stored row cannot be read")]
    Row(#[source] tokio_postgres::Error),
    #[error("the stored rows contradict each other: {0}; run `seckill audit`")]
    Inconsistent(&'static str),
}

impl From<PoolError<Box<dyn std::error::Error + Send + Sync>>> for Error {
    /// Keeps only the cause of a failed login, because the pool's own message would hide it.
    fn from(error: PoolError<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Connect(match error {
            PoolError::Backend(cause) => cause,
            other => other.to_string().into(),
        })
    }
}

impl Error {
    /// Whether the cause is an outage or a wait that ran out, which passes by itself.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connect(_) | Self::Silent { .. } | Self::OutcomeUnknown(_) => true,
            Self::Unreplicated | Self::ReadOnly | Self::Locked(_) | Self::Unchecked => true,
            // These SQLSTATE classes are: connection exception, invalid transaction state,
            // transaction rollback, insufficient resources, object not in prerequisite state (which
            // includes lock timeouts), operator intervention and system error.
            Self::Statement { source, .. } => source.code().is_none_or(|state| {
                ["08", "25", "40", "53", "55", "57", "58"].contains(&&state.code()[..2])
            }),
            Self::Row(_) | Self::Inconsistent(_) => false,
        }
    }

    pub(crate) fn has_state(&self, state: &SqlState) -> bool {
        matches!(self, Self::Statement { source, .. } if source.code() == Some(state))
    }
}

/// A connection string that cannot work. It never quotes the string, which holds a password.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSettings {
    /// The parser's own message may quote the password, so it is not kept.
    #[error(
        "SECKILL_DATABASE_URL is neither like postgres://USER:PASSWORD@HOST:5432/DATABASE nor like \
         `host=HOST user=USER`; check for quotes around it, a prefix such as jdbc:, and options that \
         libpq does not know"
    )]
    Syntax,
    #[error("SECKILL_DATABASE_URL has the option {0}, which is not supported")]
    Option(&'static str),
    #[error("SECKILL_DATABASE_URL has a value for {0} that is not valid or not supported")]
    Value(&'static str),
    #[error("SECKILL_DATABASE_URL names no host; for a Unix socket, give its folder as the host")]
    NoHost,
    #[error(
        "SECKILL_DATABASE_URL has a second @ before its host; write an @ in the user or password as %40"
    )]
    SecondAt,
    #[error(
        "SECKILL_DATABASE_URL has sslmode={0}; use disable, prefer, require, verify-ca or verify-full"
    )]
    SslMode(String),
    #[error(
        "SECKILL_DATABASE_URL has sslnegotiation=direct, which needs sslmode=require or stricter"
    )]
    WeakDirectTls,
    #[error("cannot read {path}, the sslrootcert of SECKILL_DATABASE_URL")]
    RootCertificate { path: String, source: std::io::Error },
    #[error("{0}, the sslrootcert of SECKILL_DATABASE_URL, holds no PEM certificate")]
    NoCertificate(String),
    #[error("cannot set up TLS for SECKILL_DATABASE_URL")]
    Tls(#[from] native_tls::Error),
}
