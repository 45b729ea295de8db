//! Looks whether Postgres is set up as seckill needs it. It works before the first migration too.

use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

/// For each major version, the first release in which a commit waits for the synchronous standby
/// also just after the server's start.
const WAITS_FROM_THE_START: [(i32, i32); 3] = [(15, 13), (16, 9), (17, 5)];

/// What is wrong with the server's settings or with this login.
#[derive(Debug, Default)]
pub struct Findings {
    /// Why nothing may be sold on this server.
    pub refusal: Option<UnfitServer>,
    /// A sentence for each lesser risk.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum UnfitServer {
    #[error(
        "the database has the encoding {0}, so one buyer's id could fail the purchases of others; use one made \
         with CREATE DATABASE NAME ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0"
    )]
    Encoding(String),
    #[error(
        "Postgres has fsync off, so a crash of its machine can take wins back; turn it on, or set \
         SECKILL_ALLOW_UNSAFE_POSTGRES=true if this shop is only for tests"
    )]
    NoFsync,
}

impl Ledger {
    pub async fn findings(&self) -> Result<Findings, Error> {
        let found = self.read(TxSettings::SURVEY, queries::SERVER_FINDINGS, &[]).await?;
        let row = rows::only(&found)?;
        let holds = |column| rows::get::<bool>(row, column);
        let encoding: String = rows::get(row, "encoding")?;
        let (has_fsync, waits) = (holds("has_fsync")?, holds("waits_for_standby")?);
        let refusal = match encoding.as_str() {
            "UTF8" => (!has_fsync && !self.allows_unsafe).then_some(UnfitServer::NoFsync),
            _ => Some(UnfitServer::Encoding(encoding)),
        };
        let risks = [
            (
                !has_fsync && self.allows_unsafe,
                "Postgres has fsync off, so a crash of its machine can take wins back",
            ),
            (!holds("has_autovacuum")?, "Postgres has autovacuum off, so the tables only grow"),
            (
                !waits && holds("has_replica")?,
                "Postgres has a replica and no synchronous_standby_names, so a fail-over to it can take wins back",
            ),
        ];
        let mut warnings: Vec<String> = risks
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.into())
            .collect();
        warnings.extend(judge_version(rows::get(row, "version")?, waits));
        let forbidden: Option<String> = rows::get(row, "forbidden_tables")?;
        warnings.extend(forbidden.map(|it| format!("the Postgres login lacks privileges on {it}")));
        Ok(Findings { refusal, warnings })
    }
}

fn judge_version(number: i32, waits_for_standby: bool) -> Option<String> {
    let (major, minor) = (number / 10_000, number % 10_000);
    if major < 15 {
        return Some("Postgres is older than version 15, which seckill is tested with".into());
    }
    let (_, mended) = WAITS_FROM_THE_START.into_iter().find(|(known, _)| *known == major)?;
    (waits_for_standby && minor < mended).then(|| {
        format!(
            "Postgres {major}.{minor} can commit without its standby just after a start, so a fail-over \
             can take wins back; update it to {major}.{mended} or later"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_that_may_not_wait_for_its_standby_is_named_only_if_it_has_one() {
        for (number, advice) in [(150_012, "to 15.13"), (160_008, "to 16.9"), (170_004, "to 17.5")]
        {
            assert!(judge_version(number, true).unwrap().contains(advice));
            assert_eq!(judge_version(number, false), None);
            assert_eq!(judge_version(number + 1, true), None);
        }
        assert_eq!(judge_version(180_000, true), None);
        assert!(judge_version(140_020, false).unwrap().contains("older than version 15"));
    }
}
